"""Which encoder a fit takes, when it keeps it, and what the model then holds."""

import io
import shutil
import zipfile
from dataclasses import replace

import numpy as np
import polars as pl
import pytest

import steelyard
from steelyard.core.concurrency.parallel import one_blas_thread
from steelyard.core.messages import Phrase
from steelyard.language.encoders import hub, loading
from steelyard.language.encoders.bert import Bert, work_a_token
from steelyard.language.encoders.catalog import CHINESE, ENGLISH, MULTILINGUAL
from steelyard.search.space import effort, encoders
from steelyard.training.setup import dataset

pytestmark = pytest.mark.slow

REVIEWS = steelyard.read("sample:reviews").select("review", y="label")[::3]
KERNEL = 'format = 2\n[split]\nfolds = 2\n[[candidates]]\nlearner = "cosine_kernel"\n'


@pytest.fixture
def asked(tiny_bert, monkeypatch):
    """The names that `auto` asks for. It gets the tiny encoder each time."""
    names = []

    def load(name, progress):
        names.append(name)
        return loading.load_encoder(str(tiny_bert))

    monkeypatch.delenv("STEELYARD_ENCODER")
    monkeypatch.setattr(encoders, "load_encoder", load)
    return names


def codes(result):
    return {each.code for each in result.findings}


def learners(result):
    return {each.learner for each in result.summary.candidates}


def test_each_column_gets_its_own_languages_encoder(asked):
    n = np.arange(len(REVIEWS))
    table = REVIEWS.with_columns(
        en=pl.Series([f"the parcel came {k} days late and was wet" for k in n % 97]),
        es=pl.Series([f"el pedido llegó {k} días tarde y muy frío" for k in n % 89]),
    )
    result = steelyard.fit(table, "y", kind={"en": "text", "es": "text"})
    assert sorted(asked) == sorted(each.name for each in (CHINESE, ENGLISH, MULTILINGUAL))
    assert "cosine_kernel" in learners(result)


@pytest.mark.parametrize("options", [{"effort": "quick"}, {"encoder": "none"}])
def test_no_encoder_is_loaded(asked, options):
    assert "cosine_kernel" not in learners(steelyard.fit(REVIEWS, "y", **options))
    assert asked == []


def test_nor_for_a_table_without_text_or_a_recipe_with_its_own_candidates(asked, quick_recipe):
    steelyard.fit("sample:iris", "target", effort="quick", encoder="auto")
    steelyard.fit(REVIEWS, recipe=quick_recipe())
    assert asked == []


def test_an_encoder_that_does_not_help_is_left_out(asked):
    """The tiny one knows none of these words."""
    rng = np.random.default_rng(0)
    words = rng.choice(["apple", "brick", "cloud", "drum", "eagle", "flute"], (300, 5))
    table = pl.DataFrame({"t": [*map(" ".join, words)], "y": (words == "drum").any(axis=1)})
    result = steelyard.fit(table, "y")
    assert "cosine_kernel" in learners(result)
    assert result.model.encoders == {}


def test_more_text_gets_a_lighter_encoder_and_then_none(asked, monkeypatch):
    tokens = (REVIEWS["review"].str.len_chars() + 3).sum()
    for layers, width in ((12, 768), (6, 768), (12, 384), (2, 384)):
        allowed = replace(
            effort.EFFORTS["standard"], encoding=1.2 * tokens * work_a_token(width, layers)
        )
        monkeypatch.setitem(effort.EFFORTS, "standard", allowed)
        monkeypatch.setattr(Bert, "with_layers", lambda bert, count: asked.append(count) or bert)
        result = steelyard.fit(REVIEWS, "y")
    assert asked == [CHINESE.name, 12, CHINESE.name, 6, MULTILINGUAL.name, 12]
    assert "encoder-too-costly" in codes(result)


def test_with_no_connection_the_fit_goes_on_and_its_recipe_repeats_it(asked, monkeypatch, tmp_path):
    def load(name, progress):
        raise hub.unavailable(name, Phrase("no answer", "没有响应"), hub.connection_hint())

    with monkeypatch.context() as offline:
        offline.setattr(encoders, "load_encoder", load)
        result = steelyard.fit(REVIEWS, "y", out=tmp_path / "run")
        with pytest.raises(steelyard.InputError, match="no answer"):
            steelyard.fit(REVIEWS, "y", encoder="someone/named")
    [finding] = (each for each in result.findings if each.code == "encoder-unavailable")
    assert "HF_ENDPOINT" in finding.message.en
    assert "--encoder FOLDER" in finding.message.en
    assert result.model_file == steelyard.fit(REVIEWS, "y", encoder="none").model_file
    again = steelyard.fit(REVIEWS, recipe=tmp_path / "run" / "recipe.toml")
    assert (again.model_file, asked) == (result.model_file, [])


def test_a_written_recipe_follows_another_effort_or_encoder(asked, table_for, tmp_path):
    table, recipe = table_for("binary"), tmp_path / "run" / "recipe.toml"
    first = steelyard.fit(table, "y", out=recipe.parent)
    assert steelyard.fit(table, recipe=recipe, jobs=1).model_file == first.model_file
    for options in ({"effort": "quick"}, {"encoder": "none"}):
        assert "cosine_kernel" not in learners(steelyard.fit(table, recipe=recipe, **options))


@pytest.mark.parametrize(
    "grid",
    [
        '"cosine_kernel"\ngrid.embedding = "layers"',
        '"lightgbm"\ngrid.embedding = "scores"',
        '"rbf_svm"',
    ],
)
def test_the_model_file_is_whole(grid, task, table_for, tiny_bert, csv_file, tmp_path, monkeypatch):
    folder, table = shutil.copytree(tiny_bert, tmp_path / "encoder"), table_for(task)
    recipe = csv_file(KERNEL.replace('"cosine_kernel"', grid), "recipe.toml")
    result = steelyard.fit(table, "y", recipe=recipe, encoder=str(folder), refit=False)
    shutil.rmtree(folder)
    monkeypatch.setenv("STEELYARD_CACHE", str(tmp_path / "cache"))
    model = steelyard.load(csv_file(result.model_file, "model.steelyard"))
    with one_blas_thread():  # as in a fit; more threads may round the last digit otherwise
        together = model.predict(table)
        assert together[7:8].equals(model.predict(table[7:8]))
    tested = result.test_predictions
    answers = [name for name in tested.columns if name.startswith(("prediction", "proba_"))]
    assert together[tested["row"].to_numpy() - 1][answers].equals(tested[answers])
    assert len(model.encoders) == 1
    assert not (tmp_path / "cache").exists()


def test_the_model_file_carries_the_encoders_licence(
    tiny_bert, english_encoder, csv_file, tmp_path
):
    folder = shutil.copytree(tiny_bert, tmp_path / "tiny")
    (folder / "README.md").write_text("---\nlicense: apache-2.0\n---\n")
    for encoder, terms in ((folder, "Version 2.0, January 2004"), (english_encoder, "Microsoft")):
        options = {"recipe": csv_file(KERNEL, "recipe.toml"), "encoder": str(encoder)}
        content = steelyard.fit(REVIEWS[::3], "y", **options).model_file
        notice = zipfile.Path(io.BytesIO(content), "NOTICE.txt").read_text("utf-8")
        assert all(words in notice for words in (terms, "has changed the weights", "WARRANT"))


def test_a_fit_is_not_resumed_under_another_runtime(monkeypatch, tmp_path):
    def interrupt(stage, done, total):
        if done > 1:
            raise KeyboardInterrupt

    for version, is_resumed in ((dataset.runtime_version(), True), ("0.1", False)):
        options = {"effort": "quick", "out": tmp_path / version, "jobs": 1}
        with pytest.raises(KeyboardInterrupt):
            steelyard.fit("sample:iris", "target", **options, progress=interrupt)
        monkeypatch.setattr(dataset, "runtime_version", lambda version=version: version)
        assert bool(steelyard.fit("sample:iris", "target", **options).resumed) == is_resumed


def test_only_the_learners_that_need_an_encoder_get_one_unasked(asked, csv_file):
    recipe = csv_file(KERNEL + '[[candidates]]\nlearner = "naive_bayes"', "recipe.toml")
    result = steelyard.fit(REVIEWS, "y", recipe=recipe)
    assert (result.summary.model.learner, result.model.encoders) == ("naive_bayes", {})
    with pytest.raises(steelyard.InputError, match="cosine_kernel needs an encoder"):
        steelyard.fit(REVIEWS, "y", recipe=recipe, encoder="none")


def test_an_edited_quick_recipe_stays_without_an_encoder(asked, tmp_path):
    steelyard.fit(REVIEWS, "y", effort="quick", out=tmp_path)
    (recipe := tmp_path / "recipe.toml").write_bytes(recipe.read_bytes().replace(b"0.3,", b"0.4,"))
    assert {"C": 0.4, "encoder": "none"} in [
        each.settings for each in steelyard.fit(REVIEWS, recipe=recipe).summary.candidates
    ]
    assert asked == []


def test_a_columns_own_encoder(asked, csv_file):
    """The shops make the audit train its quick models."""
    table = REVIEWS.with_columns(shop=pl.format("s{}", pl.int_range(len(REVIEWS)) // 6))
    table = table.with_columns(y=pl.col("y").first().over("shop"))
    column = '[[columns]]\nname = "review"\nkind = "text"\nsteps.encoder = "auto"'
    recipe = csv_file(f'format = 2\nsteps.encoder = "none"\n{column}', "recipe.toml")
    assert "cosine_kernel" not in learners(steelyard.fit(table, "y", recipe=recipe, encoder="none"))
    assert asked == []
    assert "cosine_kernel" in learners(steelyard.fit(table, "y", recipe=recipe))


def test_a_selection_of_terms_leaves_the_embeddings_alone(asked, csv_file):
    recipe = csv_file('format = 2\nsteps.select = "chi2"', "recipe.toml")
    assert "cosine_kernel" in learners(steelyard.fit(REVIEWS, "y", recipe=recipe))


def test_a_missing_encoder_is_waited_for_once_and_an_estimator_warns(asked, monkeypatch, csv_file):
    def load(name, progress):
        asked.append(name)
        raise hub.unavailable(name, Phrase("no answer", "没有响应"))

    monkeypatch.setattr(encoders, "load_encoder", load)
    steelyard.fit(REVIEWS, "y", recipe=csv_file("format = 2\nsplit.outer_folds = 2", "r.toml"))
    assert asked == [CHINESE.name]
    with pytest.warns(UserWarning, match="no answer"):
        steelyard.SteelyardClassifier().fit(REVIEWS["review"].to_list(), REVIEWS["y"])


@pytest.mark.parametrize("name", ["./nofolder", "/no/folder", r"D:\models\e5"])
def test_a_missing_folder_is_not_looked_for_on_the_hub(name):
    with pytest.raises(steelyard.InputError, match="no model is there"):
        steelyard.fit(REVIEWS, "y", encoder=name)


def test_a_learner_of_embeddings_takes_auto_and_still_shows_telling_words(asked, csv_file):
    result = steelyard.fit(REVIEWS, "y", recipe=csv_file(KERNEL, "recipe.toml"))
    assert asked == [CHINESE.name]
    assert {group.towards for group in result.summary.words} == {"好评", "差评"}


def test_a_cluster_encodes_and_gives_the_same_model(tiny_bert, csv_file, tmp_path, monkeypatch):
    from distributed import Client, LocalCluster

    options = {"recipe": csv_file(KERNEL, "recipe.toml"), "encoder": str(tiny_bert)}
    expected = steelyard.fit(REVIEWS, "y", **options).model_file
    monkeypatch.setenv("STEELYARD_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr("steelyard.language.encoders.bert._TOKENS_A_TASK", 50)
    monkeypatch.setattr("steelyard.language.encoders.graph.compiled", pytest.fail)
    loading._read.cache_clear()
    quiet = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "threads_per_worker": 1}
    with LocalCluster(n_workers=1, **quiet) as cluster, Client(cluster) as client:
        monkeypatch.setattr("steelyard.training.fit.telling_words", lambda *_: [])
        assert steelyard.fit(REVIEWS, "y", cluster=client, **options).model_file == expected


def test_the_features_command_takes_an_encoder_only_when_asked(asked):
    assert not any("embedding" in n for n in steelyard.feature_matrix(REVIEWS, target="y").names)
    found = steelyard.feature_matrix(REVIEWS, target="y", encoder="auto")
    assert found.names[-1] == "review: embedding 16"
    np.testing.assert_allclose((found.matrix[:, -16:] ** 2).sum(axis=1), 1, rtol=1e-5)


@pytest.mark.usefixtures("pretrained")
def test_by_default_few_labels_go_much_further(data):
    table = pl.read_csv(data / "zh_thucnews_titles.csv.gz").select("title", "label")
    training, test = table.sample(500, seed=1, shuffle=True).iter_slices(250)

    def error(**options):
        model = steelyard.fit(training, "label", **options).model
        return (model.predict(test)["prediction"] != test["label"]).mean()

    assert error() < 0.7 * error(encoder="none")
