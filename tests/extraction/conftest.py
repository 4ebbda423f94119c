import json

import pytest

import steelyard

FIELDS = ["product", "fault", "order"]


@pytest.fixture(scope="session")
def complaints():
    """The marked rows of the English sample."""
    from steelyard.io.samples import load_sample

    return load_sample("complaints").head(180)


@pytest.fixture(scope="session")
def with_spans(complaints):
    """The same, as offsets."""

    def spans(row):
        values = [(v, field) for field in FIELDS for v in (row[field] or "").split("; ") if v]
        return sorted([at := row["text"].index(v), at + len(v), field] for v, field in values)

    return [{"text": row["text"], "label": spans(row)} for row in complaints.to_dicts()]


@pytest.fixture(scope="session")
def extracted(complaints):
    return steelyard.fit(complaints, FIELDS)


@pytest.fixture
def jsonl(csv_file):
    def write(rows, name="marked.jsonl"):
        return csv_file("\n".join(json.dumps(row, ensure_ascii=False) for row in rows), name)

    return write
