"""A run whose encoder could not be had, and the ways that the page offers to get it."""

import re
from itertools import repeat

import pytest
from playwright.sync_api import expect

pytestmark = pytest.mark.slow

WEIGHTS = "model.safetensors"


@pytest.fixture
def without_encoder(new_screen, start, stand_in_hub, english_encoder, parcels, tmp_path):
    """The screen of such a run. The hub refused it."""
    stand_in_hub.folder = english_encoder
    stand_in_hub.faults["HEAD", "config.json"] = iter([403])
    env = stand_in_hub.environment(tmp_path / "home") | {"HF_HUB_DOWNLOAD_TIMEOUT": "1"}
    with start(env=env) as server:
        job, screen = server.fit(server.keep(parcels), "y", effort="standard"), new_screen(server)
        screen.open(f"model/{job['id']}")
        screen.sees("#encoder", "Only the text's wording|只用了文本的字面特征")
        yield screen
        screen.settle()


def trains_with_the_encoder(screen, button):
    before = screen.page.url
    screen.press(button)
    screen.page.wait_for_url(lambda url: url != before)
    expect(screen("iframe")).to_have_count(1)
    id = screen.page.url.rsplit("/")[-1]
    findings = screen.server.wait({"id": id}) and screen.server.get(f"/v1/fits/{id}/findings")
    return "encoder-unavailable" not in findings.text


@pytest.mark.parametrize("new_screen", ["en"], indirect=True)
def test_a_mirror_that_stalls_and_is_cut_short_still_serves(without_encoder, stand_in_hub):
    screen, again = without_encoder, "Try this mirror"
    screen("[name=mirror]").fill(re.sub(r"127\.0\.0\.1", "localhost", stand_in_hub.url))
    stand_in_hub.faults["GET", WEIGHTS] = repeat("stall")
    assert not trains_with_the_encoder(screen, again)
    screen.sees("#encoder", "model.safetensors stopped")
    stand_in_hub.faults["GET", WEIGHTS] = iter(["cut"])
    assert trains_with_the_encoder(screen, again)
    assert stand_in_hub.requests[-1][2]["Host"].startswith("localhost")
    assert not any("Authorization" in headers for *_, headers in stand_in_hub.requests)


@pytest.mark.parametrize("new_screen", ["zh"], indirect=True)
def test_the_files_can_be_given_by_hand(without_encoder, stand_in_hub, english_encoder):
    screen, drop = without_encoder, without_encoder("#encoder [type=file]")
    drop.set_input_files({"name": "config.json", "mimeType": "", "buffer": b"{}"})
    screen.sees("#encoder", "这不是编码器的文件")
    for at, name in enumerate(("config.json", "tokenizer.json", WEIGHTS)):
        expect(screen("#encoder li:has-text('已有')")).to_have_count(at)
        drop.set_input_files((english_encoder / name).resolve())
    stand_in_hub.requests.clear()
    assert trains_with_the_encoder(screen, "重新训练")
    assert stand_in_hub.requests == []
