import { render } from "./vendor/preact.js";
import { Dataset, Datasets } from "./datasets.js";
import { switchLanguage, t } from "./language.js";
import { Model } from "./model.js";
import { Models } from "./runs.js";
import { html } from "./state.js";
import { PastedText } from "./text.js";

function Page() {
  const [screen, name, tab] = location.hash.slice(1).split("/").map(decodeURIComponent);
  const section = { model: "models", models: "models", text: "text" }[screen] ?? "data";
  const link = (to, title) =>
    html`<a href=${`#${to}`} aria-current=${to === section ? "page" : null}>${title}</a>`;
  return html`
    <header>
      <b>Steelyard 杆秤</b>
      <nav>
        ${link("data", t("Data sets", "数据集"))}${link("models", t("Models", "模型"))}${link(
          "text",
          t("Text", "文本"),
        )}
      </nav>
      <button
        id="language"
        type="button"
        class="link"
        lang=${t("zh-CN", "en")}
        onClick=${() => (switchLanguage(), draw())}
      >
        ${t("中文", "English")}
      </button>
    </header>
    <main>
      ${
        section === "text"
          ? html`<${PastedText} />`
          : screen === "model" && name
            ? html`<${Model} key=${name} name=${name} />`
            : section === "models"
              ? html`<${Models} />`
              : name
                ? html`<${Dataset} key=${name} id=${name} tab=${tab} />`
                : html`<${Datasets} />`
      }
    </main>
    <footer><a href="v1/docs">${t("HTTP API", "HTTP 接口")}</a></footer>
  `;
}

function draw() {
  document.documentElement.lang = t("en", "zh-CN");
  document.title = t("Steelyard", "杆秤");
  render(html`<${Page} />`, document.body);
}

addEventListener("hashchange", () => {
  draw();
  if (document.activeElement === document.body)
    document.querySelector("h1")?.focus({ preventScroll: true });
  scrollTo(0, 0);
});
// A file that misses the drop zone would otherwise replace the page.
for (const kind of ["dragover", "drop"]) addEventListener(kind, (event) => event.preventDefault());
document.body.replaceChildren();
draw();
