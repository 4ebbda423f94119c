import subprocess
import sys
from dataclasses import replace

import numpy as np
import polars as pl
import pytest

import steelyard
from steelyard.language.encoders.loading import load_encoder
from steelyard.learners.fine_tuning import training
from steelyard.learners.fine_tuning.network import TunableBert
from steelyard.learners.predictors import FineTuned, Linear
from steelyard.search.space import effort, encoders

pytestmark = pytest.mark.filterwarnings("default")

RNG = np.random.default_rng(0)
TEXTS = ["".join(RNG.choice([*"好不吃慢快很差米饭"], RNG.integers(2, 9))) for _ in range(400)]
# The frozen encoder's mean blurs which character comes first.
FIRST = np.array(["好不吃慢快很差米饭".index(text[0]) for text in TEXTS])
TARGETS = {"binary": FIRST % 2, "multiclass": FIRST % 3, "regression": 1e6 + FIRST * 0.5}


@pytest.fixture
def fit(tiny_bert, csv_file):
    def run(grid="", y=TARGETS["binary"], learner="fine_tuned", **options):
        recipe = (
            f'format = 2\nsplit.validation_share = 0.2\n[[candidates]]\nlearner = "{learner}"\n'
        )
        recipe = csv_file(recipe + f"grid = {{{grid}}}", "recipe.toml")
        table = pl.DataFrame({"t": TEXTS, "y": y})
        options |= {"recipe": recipe, "encoder": str(tiny_bert), "kind": {"t": "text"}}
        return steelyard.fit(table, "y", **options)

    return run


@pytest.mark.parametrize("pooling", ["mean", "cls", "max"])
def test_the_network_that_trains_is_the_one_that_predicts(tiny_bert, pooling):
    from msgspec import structs

    bert = structs.replace(load_encoder(str(tiny_bert)), pooling=pooling)
    head = Linear(RNG.normal(size=(16, 3)), RNG.normal(size=3))
    network = TunableBert(bert, head, RNG.normal(size=16), 7.0)
    texts = [bert.vocabulary.tokens(text) for text in ("很好吃", "", "米饭不好" * 20)]
    encoder, head = network.plain()
    expected = head.apply(encoder.encode_tokens(texts)[:, -1])
    np.testing.assert_allclose(network.scores(texts).detach(), expected, atol=0.03)


def test_it_learns_what_the_frozen_encoder_cannot(fit, task):
    tuned = fit("epochs = 25, patience = 0, learning_rate = 0.003", TARGETS[task], task=task)
    frozen = fit("", TARGETS[task], "cosine_kernel", task=task)
    loss = "rmse" if task == "regression" else "log_loss"
    assert tuned.metrics[loss].value < 0.6 * frozen.metrics[loss].value
    losses = tuned.summary.loss_curve.losses
    assert len(losses) == 25
    assert losses[-1] < losses[0] / 2


def test_the_settings_are_searched_and_the_model_predicts_without_pytorch(fit, tmp_path):
    result = fit("epochs = [1, 12], learning_rate = [1e-9, 0.003]", out=tmp_path / "run")
    assert result.summary.model.settings == {"epochs": 12, "learning_rate": 0.003}
    assert "The loss in fine-tuning" in result.to_html()
    code = (
        "import sys, polars, steelyard; sys.modules['torch'] = None; "
        "print(steelyard.load(sys.argv[1]).predict(polars.DataFrame({'t': ['好吃']}))[0, -1])"
    )
    command = [sys.executable, "-c", code, tmp_path / "run" / "model.steelyard"]
    printed = subprocess.run(command, capture_output=True, check=True).stdout
    assert float(printed) == result.model.predict(pl.DataFrame({"t": ["好吃", "慢"]}))[0, -1]


def test_it_stops_early_on_noise(fit):
    result = fit("epochs = 60, patience = 2, learning_rate = 0.01", RNG.integers(0, 2, 400))
    assert len(result.summary.loss_curve.losses) < 30


def test_tokens_are_for_no_other_learner(fit):
    with pytest.raises(steelyard.InputError, match="go only with each other"):
        fit('embedding = "tokens"', learner="logistic")


def test_the_cores_change_nothing(fit):
    assert fit("epochs = 2", jobs=1).model_file == fit("epochs = 2", jobs=3).model_file


def test_it_goes_on_where_it_was_killed(fit, tmp_path, monkeypatch):
    grid, steps = "epochs = 4, learning_rate = 0.003", []
    expected = fit(grid, refit=False).model_file
    monkeypatch.setattr(training, "_SECONDS_BETWEEN_SAVES", 0)

    def progress(stage, done, total):
        if "Fine-tuning" in stage.en:
            steps.append(done)
            if len(steps) == 12:
                raise MemoryError  # which no learner's failure is taken for

    options = {"out": tmp_path / "run", "refit": False, "progress": progress}
    with pytest.raises(MemoryError):
        fit(grid, **options)
    assert fit(grid, **options).model_file == expected
    assert steps[:14] == [*range(12), 11, 12]
    assert not list(tmp_path.rglob("*.pt"))


def test_the_best_effort_blends_it_on_rows_that_it_did_not_train_on(tiny_bert, monkeypatch):
    monkeypatch.setattr(encoders, "load_encoder", lambda *_: load_encoder(str(tiny_bert)))
    monkeypatch.setitem(effort.EFFORTS, "best", replace(effort.EFFORTS["best"], work=3e9))
    taught, run = [], training.Tuning.run

    def quicker(tuning, learning_rate, **settings):
        taught.append(len(tuning._texts))
        return run(tuning, 0.003, **settings | {"epochs": 25})

    monkeypatch.setattr(training.Tuning, "run", quicker)
    table = pl.DataFrame({"t": TEXTS, "y": TARGETS["binary"]}).unique("t", maintain_order=True)
    result = steelyard.fit(table, "y", effort="best", encoder="auto", kind={"t": "text"})
    split = result.summary.split
    assert taught == [pytest.approx(0.8 * split.training_rows, abs=2), len(table)]
    assert result.summary.model.settings["fine_tuned"] > 0.4
    assert any(isinstance(p, FineTuned) for e in result.model.pipelines for _, p in e.predictors)
    assert result.metrics["accuracy"].value > 0.95
