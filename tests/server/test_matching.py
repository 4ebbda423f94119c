import io

import polars as pl


def test_pairs_are_trained_and_two_lists_matched(start, records):
    same = records.filter(y="same")[:20]
    with start() as server:
        job = server.fit(server.keep(records), "y", pair=[["name_a", "name_b"]], drop=["zip_a"])
        assert server.get(f"/v1/models/{job['id']}").json()["pairs"] == [["name_a", "name_b"]]
        model = server.fit(server.keep(records["name_a", "name_b", "y"]), "y")["id"]

        body = {"texts": ["red kettle", "好"], "among": ["blue mug", "kettle, red"]}
        for more in ({}, {"model": model}):
            reply = server.post("/v1/text/similar", json=body | more).json()
            assert (reply["neighbours"][0][0]["row"], reply["neighbours"][1]) == (2, [])
        assert reply["neighbours"][0][0]["probability"] > 0.5

        among = same.select(name="name_a").write_csv().encode()
        body = {"dataset": server.keep(same.select(name="name_a")), "column": "name", "top": 1}
        for other in (server.upload(among), server.keep(among)):
            asked = body | {"among": other, "model": model}
            reply = server.post("/v1/text/similar/file", json=asked).json()
            table = pl.read_csv(io.BytesIO(server.get(reply["out"]).content))
            assert table["match_name"].to_list() == table["name"].to_list()
        assert server.post("/v1/text/cut/file", json=asked).status_code == 400
