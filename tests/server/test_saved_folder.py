"""A data folder that 0.1.0 saved opens, whole, in every later release.

fixtures/server-1 is what that release's server left when it was killed in its fourth fit, and
answers.json is what it answered before that fit. Never edit them.
"""

import json
import re
import shutil
from pathlib import Path

import pytest

SAVED = Path(__file__).parent.parent / "fixtures" / "server-1"
ANSWERS = json.loads((SAVED / "answers.json").read_bytes())
DONE = ANSWERS["fits"]["en"][-1]["id"]


@pytest.fixture(scope="module")
def reopened(tmp_path_factory, start_in):
    folder = tmp_path_factory.mktemp("saved")
    shutil.copytree(SAVED / "runs", folder / "steelyard-data" / "runs")
    with start_in(folder) as server:
        yield server


@pytest.mark.parametrize("lang", ["en", "zh"])
def test_its_fits_are_listed(reopened, lang):
    killed, *ended = reopened.get("/v1/fits", params={"lang": lang}).json()["fits"]
    assert (killed["name"], killed["state"]) == ("killed.csv", "interrupted")
    assert [job["state"] for job in ended] == ["cancelled", "failed", "done"]
    for job, expected in zip(ended, ANSWERS["fits"][lang], strict=True):
        assert {name: job[name] for name in expected} == expected


def test_its_files_are_served(reopened):
    files = [path for path in (SAVED / "runs" / DONE).iterdir() if path.name != "job.json"]
    assert len(files) == 6
    for path in files:
        assert reopened.get(f"/v1/fits/{DONE}/files/{path.name}").content == path.read_bytes()


def test_its_model_predicts_as_it_did(reopened):
    reply = reopened.post(f"/v1/models/{DONE}/predict", json={"rows": ANSWERS["rows"]}).json()
    assert reply["predictions"] == [pytest.approx(row) for row in ANSWERS["predictions"]]


@pytest.mark.slow
def test_a_stored_error_names_its_option_in_plain_text(reopened):
    upload = reopened.upload(next(SAVED.rglob("killed.csv")).read_bytes())
    job = reopened.wait(reopened.post("/v1/fits", json={"upload": upload, "target": "y"}).json())
    stored = reopened.folder / "steelyard-data" / "runs" / job["id"] / "job.json"
    reopened.get("/v1/fits")  # waits for the lock under which the end is stored
    english, chinese = json.loads(stored.read_bytes())["message"]
    reopened.delete(f"/v1/fits/{job['id']}")
    assert "--dates day-first" in english
    assert "--dates day-first" in chinese
    assert not set(english + chinese) & set("\ufdd0\ufdd1\ufdd2")


def test_its_report_is_shown_without_options(reopened):
    report = reopened.get(f"/v1/fits/{DONE}/report")
    assert report.status_code == 200
    assert not re.search(r"(?<![\w(-])--[a-z]", report.text.partition("</style>")[2])
    assert reopened.get(f"/v1/fits/{DONE}/findings").status_code == 200
