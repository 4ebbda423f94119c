"""The server with Windows' registry, device names and open files, all simulated."""

import errno
import mimetypes
import os

import pytest
from fastapi.testclient import TestClient

from steelyard.core.files import windows
from steelyard.server.app import create_app
from steelyard.server.jobs import FitQueue, Job
from steelyard.server.settings import ServerSettings
from steelyard.server.storage.uploads import safe_name


def test_scripts_are_served_as_scripts_whatever_the_registry_says(tmp_path):
    mimetypes.add_type("text/plain", ".js")
    with TestClient(create_app(ServerSettings(tmp_path)), base_url="http://localhost") as client:
        assert client.get("/page/main.js").headers["content-type"].startswith("text/javascript")


@pytest.mark.parametrize("name", ["con.csv", "NUL", "Aux.tar.gz", "com1 .xlsx"])
def test_an_upload_is_never_named_as_a_device(name):
    assert safe_name(name) == f"_{name}"
    assert safe_name(f"my-{name}") == f"my-{name}"


def test_a_fit_is_cancelled_although_its_record_is_open(tmp_path, monkeypatch):
    def refuse(source, destination):
        raise PermissionError(errno.EACCES, "in use", str(source), 32, str(destination))

    queue = FitQueue(tmp_path)
    queue._jobs["a"] = Job("a", "table.csv", "y", "2026-01-01")
    monkeypatch.setattr(os, "replace", refuse)
    monkeypatch.setattr(windows, "_PAUSES", ())
    assert queue.cancel("a").state == "cancelled"
