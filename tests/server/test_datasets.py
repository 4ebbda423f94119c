"""Data sets, their labels and their runs, over HTTP."""

import io
from concurrent.futures import ThreadPoolExecutor

import openpyxl
import polars as pl
import pytest
import xlsxwriter

import steelyard

pytestmark = pytest.mark.slow


def label(server, id, row, value, why="random", version=0):
    body = {"target": "late", "row": row, "label": value, "why": why, "version": version}
    return server.put(f"/v1/datasets/{id}/labels", json=body)


def test_a_data_set_outlives_the_server_and_takes_its_runs_with_it(start, few_labels):
    with start() as server:
        id = server.keep(few_labels)
        label(server, id, 100, "paid")
        job = server.fit(id, "late")
        server.patch(f"/v1/fits/{job['id']}", json={"title": "first"})
        server.patch(f"/v1/datasets/{id}", json={"name": "May"})
    with start() as server:
        [kept] = server.get("/v1/datasets").json()["datasets"]
        assert (kept["name"], kept["labels"], kept["runs"]) == ("May", {"late": 1}, 1)
        job = server.get(f"/v1/fits/{job['id']}").json()
        assert (job["name"], job["title"], job["score"]["labelled"]) == ("May", "first", 61)
        assert server.delete(f"/v1/datasets/{id}").status_code == 204
        assert server.get("/v1/fits").json()["fits"] == []
        assert label(server, id, 100, "paid").status_code == 404
        left = [p for p in server.folder.rglob("*") if p.is_file() and p.name != ".lock"]
        assert [each.name for each in left] == ["library.sqlite"]
        assert b"paid" not in left[0].read_bytes()


def test_of_labels_sent_at_once_only_one_is_kept(server, few_labels):
    id = server.keep(few_labels)
    with ThreadPoolExecutor(6) as pool:
        replies = [*pool.map(lambda n: label(server, id, 100, f"class {n}"), range(6))]
    assert sorted(each.status_code for each in replies) == [200] + [409] * 5
    [stored] = server.get(f"/v1/datasets/{id}/labels?target=late").json()["labels"]
    assert stored == next(each.json() for each in replies if each.is_success)
    assert label(server, id, 100, None, version=1).json()["version"] == 2
    assert label(server, id, 402, "paid").status_code == 400


def test_suggestions_are_the_commands_own_and_hard_rows_are_never_tested(server, loans, few_labels):
    id = server.keep(few_labels)
    body = {"target": "late", "count": 40}
    rows = server.post(f"/v1/datasets/{id}/suggest", json=body).json()["suggestions"]
    path = next(server.folder.rglob(f"{id}/table.csv"))
    assert [r["row"] for r in rows] == steelyard.suggest(path, **body).table["row"].to_list()
    for each in rows:
        label(server, id, each["row"], loans["late"][each["row"] - 2], each["why"])
    tested = server.get(f"/v1/fits/{server.fit(id, 'late')['id']}/files/test-predictions.csv")
    hard = {each["row"] for each in rows if each["why"] != "random"}
    assert hard
    assert not hard & set(pl.read_csv(tested.content)["row"])


def test_every_call_reads_the_same_sheet(server, loans):
    book = io.BytesIO()
    with xlsxwriter.Workbook(book) as workbook:
        loans.drop("late").write_excel(workbook, "all")
        loans[:200].write_excel(workbook, "some")
    id = server.keep(book.getvalue(), "book.xlsx")
    inspect = {"dataset": id, "target": "late"}
    assert server.get(f"/v1/datasets/{id}").json()["sheets"] == ["all", "some"]
    assert server.post("/v1/inspect", json=inspect).status_code == 400

    def turn(id, sheet):
        return server.post(f"/v1/datasets/{id}/sheet", json={"sheet": sheet}).json()["id"]

    some = inspect["dataset"] = turn(id, "some")
    assert label(server, id, 5, "paid").status_code == 404  # as from a tab that shows the first
    server.patch(f"/v1/datasets/{some}", json={"reading": {"decimal": "point"}})
    assert server.post("/v1/inspect", json=inspect).json()["rows"] == 200
    other = {"sheet": "all"}
    assert server.patch(f"/v1/datasets/{some}", json={"reading": other}).status_code == 409
    assert server.post("/v1/inspect", json=inspect | other).status_code == 409
    assert turn(turn(some, "all"), "some") == some  # whose reading would otherwise be lost
    label(server, some, 5, "paid")
    again = turn(some, "all")
    assert server.get(f"/v1/datasets/{again}").json()["labels"] == {}
    assert turn(again, "some") == some
    assert server.get(f"/v1/datasets/{some}").json()["labels"] == {"late": 1}


def test_only_a_file_that_can_be_read_is_kept(server):
    def status(content):
        return server.post("/v1/datasets", json={"upload": server.upload(content)}).status_code

    assert (status(b""), status(b"\x89PNG\r\n\x1a\n" + bytes(99))) == (400, 400)
    # Naming its encoding would mend this one.
    assert status("名,值\n好,1\n".encode() * 50 + b"\xff\xfe,2\n") == 201


def test_a_skip_blocks_no_label_and_an_undo_is_no_skip(server, few_labels):
    id = server.keep(few_labels[:64])
    label(server, id, 62, "")
    assert label(server, id, 62, "paid").status_code == 200
    label(server, id, 63, "")
    label(server, id, 64, None, version=label(server, id, 64, "paid").json()["version"])
    found = server.post(f"/v1/datasets/{id}/suggest", json={"target": "late"}).json()
    assert {each["row"] for each in found["suggestions"]} == {64, 65}


def test_reviewing_labels_that_were_given_here_changes_no_test_row(server, loans):
    id = server.keep(loans[:200].drop("late", "chased"))
    for row, own in enumerate(loans["late"][:200], 2):
        label(server, id, row, own)

    def fitted():
        job = server.fit(id, "late")
        tested = server.get(f"/v1/fits/{job['id']}/files/test-predictions.csv")
        return job, dict(pl.read_csv(tested.content)["row", "late"].rows())

    _, before = fitted()
    turned = {"paid": "late", "late": "paid"}
    for row in [*before][:10]:
        assert label(server, id, row, turned[before[row]], "suspect", 1).status_code == 200
    job, after = fitted()
    assert (after, job["reviewed"]) == (before, 10)
    latest = server.get(f"/v1/datasets/{id}/labelled?target=late").json()["rows"]
    assert (len(latest), latest[0]["row"], latest[0]["label"]) == (200, row, turned[before[row]])
    # A new label replaces the review of the old one too, if that has been seen.
    assert label(server, id, row, "lost", version=1).status_code == 409
    label(server, id, row, "lost", version=latest[0]["version"])
    out = server.post(f"/v1/datasets/{id}/export", json={"target": "late"}).json()["out"]
    assert pl.read_csv(server.get(out).content)["late"][row - 2] == "lost"


def test_saved_models_go_by_their_titles_and_a_leak_is_not_let_win(server, loans):
    id, fresh = server.keep(loans[:300], "may.csv"), server.keep(loans[300:])
    drops = [], ["chased"], ["chased", "debt"]
    leaky, *honest = (server.fit(id, "late", drop=each)["id"] for each in drops)

    def compare(*models):
        return server.post("/v1/compare?words=page", json={"dataset": fresh, "model": models})

    assert [each["name"] for each in compare(*honest).json()["models"]] == [
        "may.csv → late #2",
        "may.csv → late #3",
    ]
    assert "#1' uses a column that may give" in compare(leaky, honest[0]).json()["error"]


def test_runs_are_compared_only_where_that_is_fair(server, loans):
    id = server.keep(
        loans.with_columns(branch=pl.int_range(400) % 40, noise=pl.int_range(400).sin())
    )
    blind = {"drop": ["chased", "income", "debt"]}
    honest, leaky, weak, reshuffled, grouped = (
        server.fit(id, "late", **options)["id"]
        for options in (
            {"drop": ["chased"]},
            {},
            blind,
            blind | {"seed": 1},
            {"group": "branch"} | blind,
        )
    )

    def outcome(other):
        found = server.post("/v1/fits/compare", json={"fits": [honest, other]}).json()
        [pair] = found["comparisons"]
        return pair["better"], found["shared_rows"], "fairly" in pair["sentence"]

    assert outcome(leaky) == (None, 80, True)
    assert outcome(weak) == ("#1", 80, False)
    assert outcome(reshuffled) == ("#1", None, False)
    assert outcome(grouped) == (None, None, True)
    assert server.post("/v1/fits/compare", json={"fits": [honest] * 2}).status_code == 400


def test_a_report_is_served_in_either_language_with_its_advice(server, loans):
    path = f"/v1/fits/{server.fit(server.keep(loans), 'late')['id']}"
    for lang, code in (("en", "en"), ("zh", "zh-CN")):
        report = server.get(f"{path}/report?lang={lang}")
        assert f'<html lang="{code}"' in report.text
        assert "--drop" not in report.text
        assert "sandbox" in report.headers["Content-Security-Policy"]
    assert "--drop" in server.get(f"{path}/files/report.html").text
    findings = {each["code"]: each for each in server.get(f"{path}/findings").json()["findings"]}
    assert findings["possible-leak"]["advice"] == [{"option": "drop", "value": ["chased"]}]


@pytest.mark.usefixtures("nlp_models")
def test_no_example_in_the_description_is_a_bad_request(server):
    described, tried = server.get("/v1/openapi.json").json(), 0
    for path, calls in described["paths"].items():
        for method, call in calls.items():
            content = call.get("requestBody", {}).get("content", {})
            if form := content.get("application/x-www-form-urlencoded"):
                fields = form["schema"]["properties"].items()
                body = {"data": {n: f.get("example", f.get("default")) for n, f in fields}}
            elif json := content.get("application/json"):
                schema = described["components"]["schemas"][json["schema"]["$ref"].split("/")[-1]]
                body = {"json": schema["examples"][0]}
            else:
                continue
            known = {p["name"]: p["example"] for p in call.get("parameters", ()) if "example" in p}
            reply = server.request(method, path.format(id="0" * 24, command="cut", **known), **body)
            assert reply.status_code in (200, 404), (path, reply.text)
            tried += reply.is_success
    assert tried >= 12


def test_percentages_are_reviewed_and_exported_as_such(server, loans):
    book, share = io.BytesIO(), (pl.col("debt") / 100 + (pl.int_range(400) % 80 == 1) / 2).round(3)
    table = loans.select("income", near=pl.col("debt") + pl.col("income") % 5, late=share)
    table.write_excel(book, column_formats={"late": "0.0%"})
    id = server.keep(book.getvalue(), "book.xlsx")
    job = server.fit(id, "late", split="random", keep=["near"])
    first = server.get(f"/v1/fits/{job['id']}/suspects").json()["suspects"][0]
    true = table["late"][first["row"] - 2]
    assert first["label"] == f"{100 * true:g}%"
    assert float(first["suggested"].removesuffix("%")) == pytest.approx(100 * true - 50, abs=6)
    label(server, id, first["row"], "21%", "suspect")
    body = {"target": "late", "format": "xlsx"}
    out = server.get(server.post(f"/v1/datasets/{id}/export", json=body).json()["out"])
    cells = openpyxl.load_workbook(io.BytesIO(out.content)).active["C"][1:]
    assert [each.value for each in cells] == table["late"].scatter(first["row"] - 2, 0.21).to_list()
    assert {each.number_format for each in cells} == {"0.00%"}
