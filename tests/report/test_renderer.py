import subprocess
import sys

import pytest

import steelyard
from steelyard.report.page import charts_in


@pytest.fixture
def result(csv_file):
    return steelyard.score(csv_file("y,p\n" + "a,a\nb,b\na,b\n" * 9), truth="y", pred="p")


def test_with_no_limit_no_process_is_started(result, monkeypatch):
    monkeypatch.setattr(subprocess, "run", pytest.fail)
    page = result.to_html()
    assert "confusion" in charts_in(page)
    assert "undrawn" not in page


def test_a_renderer_that_does_not_load_costs_only_the_charts(result, monkeypatch):
    monkeypatch.setitem(sys.modules, "vl_convert", None)
    assert "vl-convert does not load" in result.to_html()
    with pytest.raises(steelyard.SteelyardError, match="Charts cannot be drawn"):
        _ = result.charts["confusion"].svg
