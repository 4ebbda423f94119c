"""The page, in a real browser: in English at a desk, and in Chinese on a phone."""

import re

import pytest
from playwright.sync_api import expect

expect.set_options(timeout=90_000)

# An option, a command, a marker of one, or the name of a file that a command writes.
COMMAND_LINE = re.compile(
    r"(?<![\w-])--[a-z]|(?<!\.)steelyard [a-z]+|[\ufdd0-\ufdd3]"
    r"|\b(report\.(json|html)|(suspect-labels|test-predictions)\.csv|recipe\.toml|model\.steelyard)"
)


class Screen:
    """One tab. Words are given as "English|中文"."""

    def __init__(self, page, server, lang):
        self.page, self.server, self.lang = page, server, lang

    def __call__(self, selector):
        return self.page.locator(selector)

    def word(self, words):
        return words.split("|")[-1 if self.lang == "zh" else 0]

    def open(self, place=""):
        self.page.goto(f"{self.server.url}/#{place}")

    def add(self, content, name="表格.csv"):
        """Add a data set, and return its id."""
        self.open("data")
        self.choose(content, name)
        self.page.wait_for_url(re.compile("#data/"))
        self.settle()
        return self.page.url.rsplit("/")[-1]

    def choose(self, content, name="表格.csv"):
        content = content if isinstance(content, bytes) else content.write_csv().encode()
        self("[type=file]").set_input_files({"name": name, "mimeType": "", "buffer": content})

    def tab(self, name):
        self(f".tabs a[href$='/{name}']").press("Enter")
        expect(self(f"section#{name}")).to_be_visible()

    def pick(self, **values):
        for name, value in values.items():
            self(f"select[name={name}]").select_option(value)

    def button(self, words):
        return self.page.get_by_role("button", name=self.word(words), exact=True)

    def press(self, words):
        expect(self.button(words)).to_be_enabled()
        self.button(words).press("Enter")

    def sees(self, selector, words):
        expect(self(selector)).to_contain_text(self.word(words))

    def download(self, words):
        with self.page.expect_download() as saved:
            self.press(words)
        return saved.value.suggested_filename, saved.value.path()

    @property
    def report(self):
        return self.page.frame_locator("iframe").locator("main")

    def settle(self):
        """Wait for the work to end. Nothing may then speak of a terminal, or overflow."""
        expect(self(".busy, .working")).to_have_count(0)
        text = self("body").inner_text()
        if self("iframe").count():
            text += self.report.text_content()
        assert not COMMAND_LINE.search(text)
        assert not re.search(r"undefined|\[object|NaN", self("body").inner_text())
        assert self.page.evaluate("document.documentElement.scrollWidth <= innerWidth")


@pytest.fixture(params=["en", "zh"])
def new_screen(request, browser):
    """Nothing may go wrong in a tab, or reach outside."""
    lang, troubles, screens = request.param, [], []
    width = {"en": 1200, "zh": 390}[lang]
    with browser.new_context(viewport={"width": width, "height": 800}, locale=lang) as context:

        def new(server):
            page, inside = context.new_page(), (server.url, "data:", "blob:")
            page.set_default_timeout(90_000)
            page.on("pageerror", troubles.append)
            page.on("console", lambda m: "Security Policy" in m.text and troubles.append(m.text))
            page.on("request", lambda r: r.url.startswith(inside) or troubles.append(r.url))
            screens.append(Screen(page, server, lang))
            return screens[-1]

        yield new
        screens[-1].settle()
    assert troubles == []


@pytest.fixture
def screen(new_screen, server):
    return new_screen(server)
