"""A data folder that 0.2.0 saved, with its library, opens whole in every later release.

fixtures/server-2 is what that release's server kept of three made-up files, and answers.json is
what it answered before it was stopped. Never edit them.

- checks.csv was renamed, and fitted twice by machine: as the audit chose, and then with `group`
  and without its best input.
- levels.csv has a fit that the audit split by "(row order)", which later releases never do.
- 订单.xlsx has two sheets. The first has labels, a skip, a label taken back, a fit and the review
  of a suspect label. The second has a reading option, and tags in a new column.
- ratings.steelyard is a model that was loaded.
"""

import json
import shutil
from pathlib import Path

import polars as pl
import pytest

import steelyard

SAVED = Path(__file__).parent.parent / "fixtures" / "server-2"
ANSWERS = json.loads((SAVED / "answers.json").read_bytes())
LOADED, ORDERS, BY_ROW_ORDER, BY_GROUP, BY_AUDIT = ANSWERS["fits"]["en"]
RUNS = {"orders": ORDERS, "row-order": BY_ROW_ORDER, "group": BY_GROUP, "audit": BY_AUDIT}
RATINGS, TAGS = ANSWERS["labels"]

every_run = pytest.mark.parametrize("run", RUNS.values(), ids=RUNS)


def copied_to(folder):
    for name in ("datasets", "runs"):
        shutil.copytree(SAVED / name, folder / "steelyard-data" / name)
    return folder


@pytest.fixture(scope="module")
def reopened(tmp_path_factory, start_in):
    """For the tests that change nothing."""
    with start_in(copied_to(tmp_path_factory.mktemp("saved"))) as server:
        yield server


@pytest.fixture(scope="module")
def worked_in(tmp_path_factory, start_in):
    with start_in(copied_to(tmp_path_factory.mktemp("saved"))) as server:
        yield server


def assert_still_says(answer, old):
    """A later release may add fields, and may round otherwise."""
    if isinstance(old, dict):
        for name in old:
            assert_still_says(answer[name], old[name])
    elif isinstance(old, list):
        for item, old_item in zip(answer, old, strict=True):
            assert_still_says(item, old_item)
    else:
        assert answer == (pytest.approx(old) if isinstance(old, float) else old)


def compared(server, *runs):
    reply = server.post("/v1/fits/compare", json={"fits": [run["id"] for run in runs]})
    assert reply.status_code == 200, reply.text
    return reply.json()


def test_its_data_sets_are_listed(reopened):
    datasets = reopened.get("/v1/datasets").json()["datasets"]
    for dataset, old in zip(datasets, ANSWERS["datasets"], strict=True):
        assert_still_says(dataset, {name: old[name] for name in old.keys() - {"bytes"}})


@pytest.mark.parametrize("column", [RATINGS, TAGS], ids=["ratings", "tags"])
def test_its_labels_are_listed_and_exported(reopened, column):
    path, target = f"/v1/datasets/{column['dataset']}", {"target": column["target"]}
    labels = reopened.get(f"{path}/labels", params=target).json()["labels"]
    assert_still_says(labels, column["labels"])
    rows = reopened.get(f"{path}/labelled", params=target).json()["rows"]
    assert_still_says(rows, column["labelled"])
    exported = reopened.get(reopened.post(f"{path}/export", json=target).json()["out"])
    assert exported.content.decode("utf-8-sig") == column["export"]


def test_a_workbook_still_knows_its_other_sheet(reopened):
    other = reopened.post(f"/v1/datasets/{RATINGS['dataset']}/sheet", json={"sheet": "六月"})
    assert other.json()["id"] == TAGS["dataset"]


@pytest.mark.parametrize("lang", ["en", "zh"])
def test_its_fits_are_listed(reopened, lang):
    fits = reopened.get("/v1/fits", params={"lang": lang}).json()["fits"]
    assert_still_says(fits, ANSWERS["fits"][lang])


@every_run
def test_its_files_are_served(reopened, run):
    folder = SAVED / "runs" / run["id"]
    files = [path for path in folder.iterdir() if path.name not in ("job.json", "page")]
    assert len(files) == 6
    for path in files:
        assert reopened.get(f"/v1/fits/{run['id']}/files/{path.name}").content == path.read_bytes()


@every_run
@pytest.mark.parametrize("lang", ["en", "zh"])
def test_its_reports_and_findings_are_in_both_languages(reopened, run, lang):
    path, query = f"/v1/fits/{run['id']}", {"lang": lang}
    saved = SAVED / "runs" / run["id"] / "page" / f"report-{lang}.html"
    assert reopened.get(f"{path}/report", params=query).content == saved.read_bytes()
    findings = reopened.get(f"{path}/findings", params=query).json()["findings"]
    assert_still_says(findings, ANSWERS["findings"][run["id"]][lang])


@every_run
def test_its_suspects_await_review(reopened, run):
    suspects = reopened.get(f"/v1/fits/{run['id']}/suspects").json()["suspects"]
    assert_still_says(suspects, ANSWERS["suspects"][run["id"]])


@pytest.mark.parametrize("run", [*RUNS.values(), LOADED], ids=[*RUNS, "loaded"])
def test_its_models_predict_as_they_did(reopened, run):
    old = ANSWERS["predictions"][run["id"]]
    reply = reopened.post(f"/v1/models/{run['id']}/predict", json={"rows": old["rows"]}).json()
    assert_still_says(reply["predictions"], old["predictions"])


def test_two_of_its_runs_compare_as_they_did(reopened):
    assert_still_says(compared(reopened, BY_AUDIT, BY_GROUP), ANSWERS["comparison"]["answer"])


@pytest.mark.slow
def test_an_old_run_is_compared_with_a_new_one_of_the_same_split(worked_in):
    new = worked_in.fit(BY_AUDIT["dataset"], "wear")
    answer = compared(worked_in, BY_GROUP, new)
    [comparison] = answer["comparisons"]
    assert (answer["shared_rows"], comparison["b"], comparison["better"]) == (40, "#3", "#3")


@pytest.mark.slow
def test_a_run_by_row_order_is_not_ranked_against_a_new_one(worked_in):
    new = worked_in.fit(BY_ROW_ORDER["dataset"], "level")
    [comparison] = compared(worked_in, BY_ROW_ORDER, new)["comparisons"]
    assert comparison["better"] is None
    assert "split in different ways" in comparison["sentence"]


@pytest.mark.slow
def test_a_new_fit_learns_from_its_labels_and_tests_on_no_hard_row(worked_in):
    new = worked_in.fit(ORDERS["dataset"], ORDERS["target"])
    assert (new["score"]["labelled"], new["reviewed"]) == (ORDERS["score"]["labelled"], 1)
    tested = worked_in.get(f"/v1/fits/{new['id']}/files/test-predictions.csv").content
    whys = ("uncertain", "uncovered")
    hard = {label["row"] for label in RATINGS["labels"] if label["why"] in whys}
    assert hard
    assert not hard & {*pl.read_csv(tested)["row"]}
    [comparison] = compared(worked_in, ORDERS, new)["comparisons"]
    assert "cannot be fairly compared" not in comparison["sentence"]


@pytest.mark.slow
@every_run
def test_its_recipes_fit_again(run):
    [table] = (SAVED / "datasets" / run["dataset"]).iterdir()
    fit = steelyard.fit(table, recipe=SAVED / "runs" / run["id"] / "recipe.toml")
    assert fit.summary.task == run["score"]["task"]


def test_a_label_goes_on_from_its_version(worked_in):
    path, old = f"/v1/datasets/{TAGS['dataset']}/labels", TAGS["labels"][0]
    body = old | {"target": TAGS["target"], "label": "服务"}
    assert worked_in.put(path, json=body | {"version": 0}).status_code == 409
    assert worked_in.put(path, json=body).json()["version"] == old["version"] + 1
