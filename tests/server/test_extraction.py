import pytest

import steelyard
from steelyard.io.samples import load_sample


@pytest.fixture
def own_server(start):
    with start() as server:
        yield server


def test_an_extractor_is_trained_run_and_scored(own_server):
    server, fields = own_server, ["product", "fault"]
    table = load_sample("complaints")
    dataset = server.keep(table)
    job = server.fit(dataset, fields)
    assert (job["score"]["task"], job["score"]["metric"]) == ("extraction", "span_f1")
    assert "<mark" in server.get(f"/v1/fits/{job['id']}/report?lang=zh").text
    model = f"/v1/models/{job['id']}"
    assert server.get(model).json()["classes"] == fields

    rows = [{"text": "My kettle leaks."}]
    [answer] = server.post(f"{model}/predict", json={"rows": rows}).json()["predictions"]
    assert (answer["prediction_product"], answer["prediction_fault"]) == ("kettle", "leaks")
    assert server.post(f"{model}/predict-file", json={"dataset": dataset}).json()["rows"] == 220
    assert server.post(f"{model}/explain", json={"rows": rows}).status_code == 400

    fits = [job["id"], server.fit(dataset, fields, seed=1)["id"]]
    [pair] = server.post("/v1/fits/compare", json={"fits": fits}).json()["comparisons"]
    assert (pair["metric"], pair["better"]) == ("span_f1", None)

    scored = [rows[0] | {"y": [[3, 9, "product"]], "p": answer["prediction"]}]
    reply = server.post("/v1/score", json={"rows": scored, "truth": "y", "pred": "p"}).json()
    assert reply["metrics"] == steelyard.score(scored, "y", pred="p").to_dict()["metrics"]
    assert reply["metrics"]["span_precision"]["value"] == 0.5
    body = {"target": fields, "count": 5}
    assert len(server.post(f"/v1/datasets/{dataset}/suggest", json=body).json()["suggestions"]) == 5
