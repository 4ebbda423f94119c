"""A file that is taken a part at a time gives what it would give if it were held whole."""

import numpy as np
import polars as pl
import pytest
from pytest import approx  # noqa: PT013
from sklearn.metrics import average_precision_score, roc_auc_score

import steelyard
from steelyard import InputError
from steelyard.metrics import long_ranking
from steelyard.scoring import long_file

ROWS = 6000


@pytest.fixture(scope="module")
def answers():
    rng = np.random.default_rng(0)
    signal, noise = rng.normal(size=(2, ROWS))
    grade, odds = (
        np.digitize(signal, [-0.5, 1]),
        np.exp(np.outer(signal + noise, [-1, 0, 1]) + np.array([0, 1, 0])),
    )
    table = pl.DataFrame(
        {
            "y": np.where(signal > 0.6, "坏", "好"),
            "said": np.where(signal + noise > 1, "坏", "好"),
            "raw": (signal + noise).round(1),
            "p": 1 / (1 + np.exp(1 - signal - noise)),
            "grade": grade,
            "guess": np.digitize(signal + noise, [-0.5, 1]),
            **{f"proba_{at}": odds[:, at] / odds.sum(axis=1) for at in range(3)},
            "amount": (1e6 + 10 * signal).round(),
            "estimate": 1e6 + 8 * signal + 5 * noise,
            "w": rng.integers(0, 4, ROWS) / 2,
            "shop": rng.integers(300, size=ROWS),
        }
    ).sort("y")
    return table.with_columns(
        table["y"].scatter([5, 4000], None).scatter(7, "好 "), table["said"].scatter([9, 5000], "?")
    )


@pytest.fixture
def in_parts(monkeypatch):
    def score(*given, **options):
        with monkeypatch.context() as small:
            small.setattr(long_file, "MOST_ROWS_HELD", 500)
            small.setattr(long_file, "_BATCH_ROWS", 700)
            small.setattr(long_ranking, "_STRETCH", 130)
            small.setattr(long_ranking, "_KEPT", 150)
            return steelyard.score(*given, **options)

    return score


def leaves(found, path=""):
    if not isinstance(found, dict | list):
        return {path: found}
    items = found.items() if isinstance(found, dict) else enumerate(found)
    return {k: v for key, each in items for k, v in leaves(each, f"{path}/{key}").items()}


def exact_part(result, *others):
    """All but the intervals, and the points that are picked for drawing."""
    loose = {"low", "high", "method", "x", "y", "cells", "actual", "predicted", *others}
    found = result.to_dict()
    for curves in ("roc", "precision_recall"):
        found["detail"][curves] = [
            each for each in found["detail"].get(curves, ()) if each["label"]
        ]
    separation = found["detail"].pop("separation", None) or {}
    found |= {"ks": separation.get("ks"), "at": separation.get("at"), "source": None}
    found["findings"] = sorted(each["message"] for each in found["findings"])
    return {
        path: value for path, value in leaves(found).items() if not loose & set(path.split("/"))
    }


@pytest.mark.slow
@pytest.mark.parametrize(
    "options",
    [
        {
            "truth": "y",
            "proba": "p",
            "cost": "fp=1,fn=5",
            "min_precision": 0.8,
            "min_recall": 0.9,
            "beta": 2,
        },
        {"truth": "y", "score": "raw", "pred": "said", "allow_unknown": True, "group": "shop"},
        {"truth": "y", "proba": "p", "weight": "w", "min_recall": 0.5},
        {"truth": "grade"},
        {"truth": "grade", "pred": "guess", "weight": "w"},
        {"truth": "amount", "pred": "estimate"},
        {"truth": "amount", "pred": "estimate", "weight": "w", "metric": "mae"},
    ],
    ids=str,
)
def test_every_point_estimate_is_exact(answers, in_parts, tmp_path, options):
    for at, part in enumerate(answers.iter_slices(2500)):
        part.write_parquet(tmp_path / f"part-{at}.parquet")
    whole, merged = steelyard.score(tmp_path, **options), in_parts(tmp_path, **options)
    others = ["thresholds"] * ("score" in options)
    assert exact_part(merged, *others) == {
        path: approx(value, rel=1e-8, abs=1e-10) if isinstance(value, float) else value
        for path, value in exact_part(whole, *others).items()
    }
    for name, theirs in whole.metrics.items():
        if theirs.value is not None:
            ours = merged.metrics[name]
            assert ours.high - ours.low == approx(theirs.high - theirs.low, rel=0.3), name
    assert "<svg" in merged.to_html()


def test_a_long_csv_against_scikit_learn(answers, in_parts, csv_file):
    table = answers.drop_nulls()
    found = in_parts(csv_file(table.write_csv()), "y", score="raw")
    truth, raw = (table["y"] == "坏").to_numpy(), table["raw"].to_numpy()
    assert found.metrics["roc_auc"].value == approx(roc_auc_score(truth, raw), abs=1e-12)
    assert found.metrics["average_precision"].value == approx(
        average_precision_score(truth, raw), abs=1e-12
    )
    for row in found.thresholds:
        assert (row.flagged, row.recall) == approx(
            ((raw >= row.threshold).mean(), (raw[truth] >= row.threshold).mean())
        )
    with pytest.raises(InputError, match=r"Row 10 .* unknown label '\?'"):
        in_parts(csv_file(table.write_csv()), "y", pred="said")


def test_score_reads_only_its_columns_of_parquet(answers, in_parts, tmp_path):
    import pyarrow.parquet as pq

    answers.write_parquet(path := tmp_path / "t.parquet")
    chunk, content = pq.read_metadata(path).row_group(0).column(10), bytearray(path.read_bytes())
    content[chunk.data_page_offset : chunk.data_page_offset + 200] = bytes(200)
    path.write_bytes(content)
    with pytest.raises(InputError, match="damaged"):
        steelyard.read(path)
    assert in_parts(path, "y", proba="p").rows == steelyard.score(path, "y", proba="p").rows == ROWS


def test_few_groups_are_each_their_own_and_errors_name_the_part(answers, in_parts, tmp_path):
    table = answers.drop_nulls().with_columns(pl.col("shop") % 9)
    table.write_parquet(tmp_path / "a.parquet")
    found = in_parts(tmp_path, "y", proba="p", group="shop").findings
    assert any("only 9 groups" in each.message.en for each in found)
    table.with_columns(p=None).cast(table.schema).write_parquet(tmp_path / "b.parquet")
    with pytest.raises(
        InputError, match=r"at least 699 more rows\)\. It is data row 1 of b\.parquet"
    ):
        in_parts(tmp_path, "y", proba="p")
