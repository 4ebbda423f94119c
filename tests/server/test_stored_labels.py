"""Labels stay with their rows and their column, and damage to what is stored is never silent."""

import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from steelyard.server.storage.library_file import LibraryFile

pytestmark = pytest.mark.slow


def label(server, id, row, target="late", value="paid"):
    body = {"target": target, "row": row, "label": value, "why": "random"}
    return server.put(f"/v1/datasets/{id}/labels", json=body)


def counts(server, id):
    return server.get(f"/v1/datasets/{id}").json()["labels"]


@pytest.mark.parametrize("spellings", [("LATE", "late", " Ｌate"), ("new", "NEW", "New")])
def test_a_column_has_one_set_of_labels_however_it_is_spelled(server, few_labels, spellings):
    id = server.keep(few_labels)
    for row, target in enumerate(spellings, 100):
        assert label(server, id, row, target).is_success
    assert counts(server, id) == {spellings[0].lower(): 3}
    assert label(server, id, 100, spellings[2], "late").status_code == 409
    if "late" in spellings:
        assert server.fit(id, "Late")["score"]["labelled"] == 63


def test_two_columns_that_differ_in_case_keep_their_own_labels(server, few_labels):
    id = server.keep(few_labels.with_columns(LATE="late"))
    assert label(server, id, 100, "late").is_success
    assert label(server, id, 100, "LATE").is_success
    assert counts(server, id) == {"late": 1, "LATE": 1}


def test_two_sets_that_an_earlier_version_stored_are_joined(server, few_labels):
    id = server.keep(few_labels)
    stored = [("late", 100, "paid"), ("LATE", 100, "late"), ("LATE", 101, "paid")]
    with closing(sqlite3.connect(next(server.folder.rglob("library.sqlite")))) as library, library:
        insert = f"INSERT INTO labels VALUES ('{id}', ?, ?, 0, ?, 'random', 1, NULL)"
        library.executemany(insert, stored)
    given = server.get(f"/v1/datasets/{id}/labels?target=late").json()["labels"]
    assert [(each["row"], each["label"]) for each in given] == [(100, "late"), (101, "paid")]


def test_a_header_is_changed_only_if_the_labels_keep_their_rows(server, few_labels):
    id = server.keep(b"Loans\n" + few_labels.write_csv().encode())
    label(server, id, 100)
    label(server, id, 5, "new")

    def change(header):
        return server.patch(f"/v1/datasets/{id}", json={"reading": {"header": header}}).status_code

    assert [*map(change, (1, 3, 6, 2))] == [409, 409, 409, 200]
    asked = {"dataset": id, "target": "new", "header": 6}
    assert server.post("/v1/fits", json=asked).status_code == 409


def test_work_on_other_tables_holds_no_label_up_and_outlives_no_table(
    start, stand_in_hub, english_encoder, parcels, few_labels, tmp_path
):
    """The hub stalls, so `suggest` is at work for as long as the test likes."""
    stand_in_hub.folder = english_encoder
    stand_in_hub.faults["GET", "model.safetensors"] = iter(["stall"])
    env = stand_in_hub.environment(tmp_path / "home") | {"HF_HUB_DOWNLOAD_TIMEOUT": "300"}
    with start(env=env) as server, ThreadPoolExecutor() as pool:
        texts = server.keep(parcels.with_columns(parcels["y"].scatter(range(30, 60), None)))
        suggested = pool.submit(server.post, f"/v1/datasets/{texts}/suggest", json={"target": "y"})
        assert stand_in_hub.stalled.wait(60)
        assert label(server, server.keep(few_labels), 100).is_success
        assert server.delete(f"/v1/datasets/{texts}").is_success
        assert not suggested.done()
        stand_in_hub.closing.set()
        assert suggested.result().status_code == 404
        assert not [*tmp_path.rglob(texts)]


@pytest.mark.parametrize("bytes_left", [0, 50, 4096, -100])
def test_a_damaged_library_is_named_and_its_tables_come_back(start, few_labels, bytes_left):
    with start() as server:
        label(server, id := server.keep(few_labels), 100)
    [library] = server.folder.rglob("library.sqlite")
    library.write_bytes(library.read_bytes()[:bytes_left])
    command = [sys.executable, "-m", "steelyard", "serve", "--port", "0"]
    done = subprocess.run(command, cwd=server.folder, capture_output=True, text=True, timeout=60)
    assert "library.sqlite" in "".join(done.stderr.split())
    assert "move it away" in " ".join(done.stderr.split())
    (aside := library.with_name("0old")).mkdir()
    library.rename(aside / library.name)
    with start() as server:
        assert server.post("/v1/inspect", json={"dataset": id}).json()["rows"] == len(few_labels)


@pytest.mark.skipif(sys.platform != "linux", reason="needs prlimit")
def test_an_export_on_a_full_disk(start, few_labels):
    import resource

    with start() as server:
        id = server.keep(few_labels)
        resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (1000, 1000))
        assert server.post(f"/v1/datasets/{id}/export", json={"target": "late"}).status_code == 507


def test_a_write_is_flushed_past_the_disks_own_cache(tmp_path):
    with LibraryFile(tmp_path / "library.sqlite", has_tables=False).transaction() as database:
        assert database.execute("PRAGMA fullfsync").fetchone() == (1,)


def test_a_server_that_others_use_is_sent_to_no_address(start, stand_in_hub, few_labels):
    with start("--token", "word") as server:
        server.headers["Authorization"] = "Bearer word"
        body = {"dataset": server.keep(few_labels), "target": "late", "mirror": stand_in_hub.url}
        assert server.post("/v1/fits", json=body).status_code == 403
