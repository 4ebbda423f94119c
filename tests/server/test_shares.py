import polars as pl

import steelyard


def test_shares_are_those_of_python(server, orders):
    rows = [{"guess": "ab"[n % 2], "label": "ab"[n % 5 == 0] if n % 3 else None} for n in range(90)]
    options = {"pred": "guess", "truth": "label"}
    reply = server.post("/v1/shares", json={"rows": rows, "report": True, **options}).json()
    assert reply["shares"] == steelyard.shares(rows, **options).to_dict()["shares"]
    assert "How much of each" in server.get(reply["report"]).text
    new = orders.with_columns(pl.col("city").shuffle(0), pl.selectors.float().shuffle(1))
    body = {"upload": server.upload(new.write_csv().encode()), "model": "orders", "by": "city"}
    assert len(server.post("/v1/shares", json=body).json()["shares"]) == 8
