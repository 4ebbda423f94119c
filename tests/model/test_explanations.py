from itertools import permutations
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

import steelyard
from steelyard.learners.predictors import Trees
from steelyard.model.explanation import columns, shapley
from steelyard.model.explanation.trees import TreeEffects

OLD = Path(__file__).parent.parent / "fixtures" / "format-1"


def recipe_of(csv_file, *learners, more=""):
    grids = "".join(f'[[candidates]]\nlearner = "{each}"\n' for each in learners)
    return csv_file(f"format = 2\n{grids}{more}", "recipe.toml")


def tangled(rows, width, task="regression", seed=0):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(rows, width)).round(2)
    y = 3 * x[:, 0] + x[:, 0] * x[:, 1] + np.sign(x[:, :3]).prod(axis=1) + x[:, 2:].sum(axis=1) / 2
    y = y + rng.normal(0, 0.3, rows)
    y = {
        "regression": y,
        "binary": y > 1,
        "multiclass": np.array([*"abc"])[np.digitize(y, [-1, 1])],
    }
    return pl.DataFrame({f"x{at}": x[:, at] for at in range(width)} | {"y": y[task]})


def effects_of(model, table, **options):
    found = steelyard.explain(model, table, **options).predictions
    return found[[f"effect_{name}" for name in model.inputs]].to_numpy(), found


def answers_of(model, found, like=None):
    """The amount, or the probability of the positive class or of the answer."""
    if not model.classes:
        return found["prediction"].to_numpy()
    positive = model.decision.task.positive_label
    labels = found["prediction"].cast(str) if like is None else [like] * len(found)
    return np.array([found[f"proba_{positive or label}"][at] for at, label in enumerate(labels)])


def by_definition(model, row):
    """Average each column's gain over every order, by `predict` on the cells themselves."""
    typical, label = pl.DataFrame(model.background.cells), str(model.predict(row)["prediction"][0])

    def value(own):
        mixed = typical.with_columns(pl.lit(row[name][0]).alias(name) for name in own)
        return answers_of(model, model.predict(mixed), label).mean()

    known, orders = {}, list(permutations(model.inputs))
    gains = dict.fromkeys(model.inputs, 0.0)
    for order in orders:
        for at, name in enumerate(order):
            after, before = (frozenset(order[:end]) for end in (at + 1, at))
            known |= {each: value(each) for each in (after, before) if each not in known}
            gains[name] += (known[after] - known[before]) / len(orders)
    return known[frozenset()], [*gains.values()]


@pytest.mark.slow
def test_a_small_blend_gets_exact_shapley_values(task):
    table = tangled(240, 3, task).with_columns(x2=pl.col("x2").sign().cast(str) + "级别")
    model = steelyard.fit(table, "y", effort="quick", kind={"x2": "category"}).model
    result = steelyard.explain(model, table[:3])
    effects, found = effects_of(model, table[:3])
    assert result.exact
    for at in range(3):
        baseline, expected = by_definition(model, table[at])
        assert found["baseline"][at] == pytest.approx(baseline, abs=1e-9)
        np.testing.assert_allclose(effects[at], expected, atol=1e-9)


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:::shap")
@pytest.mark.parametrize("learner", ["lightgbm", "forest"])
def test_a_lone_tree_model_matches_shap(learner, csv_file):
    import shap

    table = tangled(400, 12)
    recipe = recipe_of(csv_file, learner, more='[steps]\nscale = "none"')
    model = steelyard.fit(table, "y", recipe=recipe).model
    [pipeline] = model.pipelines
    [(_, trees)], names = pipeline.predictors, [step.column for step in pipeline.features.steps]

    def for_shap(root):
        nodes = [root]
        for node in nodes:
            nodes += [trees.at_or_below[node], trees.above[node]] if node >= 0 else []
        inner = np.array(nodes) >= 0
        left = np.where(inner, 2 * np.cumsum(inner) - 1, -1)
        return {
            "children_left": left,
            "children_right": np.where(inner, left + 1, -1),
            "children_default": left,
            "features": np.array([trees.features[n] if n >= 0 else -1 for n in nodes]),
            # shap rounds thresholds to single precision, so keep them clear of the cells.
            "thresholds": np.array(
                [np.floor(100 * trees.thresholds[n]) / 100 + 0.005 if n >= 0 else 0 for n in nodes]
            ),
            "values": np.array([trees.leaves[~n] if n < 0 else [0] for n in nodes]),
            "node_sample_weight": np.ones(len(nodes)),
        }

    typical = pl.DataFrame(model.background.cells)[names].to_numpy()
    oracle = shap.TreeExplainer({"trees": [*map(for_shap, trees.roots)]}, typical)
    expected = oracle.shap_values(table[:5][names].to_numpy(), check_additivity=False)
    found = effects_of(model, table[:5])[1][[f"effect_{name}" for name in names]]
    np.testing.assert_allclose(found.to_numpy(), expected, atol=1e-5)


@given(st.integers(0, 10**6))
def test_trees_get_the_values_of_trying_every_coalition(seed):
    rng, nodes = np.random.default_rng(seed), 7
    children = np.r_[np.arange(1, nodes), ~np.arange(nodes + 1)].reshape(-1, 2).T
    splits = rng.integers(5, size=nodes), rng.normal(0, 0.5, nodes)
    zero = np.zeros(1, np.int64)
    trees = Trees(5, np.zeros(2), zero, zero, *splits, *children.copy(), rng.normal(size=(8, 2)))
    owners, rows, typical = np.array([0, 1, 1, 2, 3]), *np.split(rng.normal(size=(68, 5)), [4])
    found = TreeEffects.of(trees, owners, 4, typical).effects(rows)
    for output in range(2):

        def value(own, output=output):
            return np.array(
                [trees.apply(np.where(own[owners], r, typical))[:, output].mean() for r in rows]
            )

        np.testing.assert_allclose(found[:, :, output], shapley.exact(value, 4), atol=1e-12)


def test_the_glove_game_has_its_published_values():
    """Two right gloves and one left, as in Shapley and Shubik (1969)."""
    values = shapley.exact(lambda own: np.array([own[2] and own[:2].any()]) * 1.0, 3)
    np.testing.assert_allclose(values, [[1 / 6, 1 / 6, 2 / 3]])


@pytest.mark.slow
def test_sampling_comes_near_to_the_exact_values(task, monkeypatch):
    table = tangled(500, 6, task)
    model = steelyard.fit(table, "y", effort="quick").model
    monkeypatch.setattr(columns, "_MOST_EXACT_WORK", 0)
    sampled, _ = effects_of(replace(model), table[:15])
    monkeypatch.setattr(columns, "_MOST_EXACT_WORK", 1e11)
    exact, _ = effects_of(replace(model), table[:15])
    assert 0 < np.linalg.norm(sampled - exact) < 0.08 * np.linalg.norm(exact)


@pytest.mark.parametrize("exact_work", [0, 1e11])
def test_effects_add_up_and_are_the_same_alone_or_in_a_batch(
    fitted, table_for, task, exact_work, monkeypatch
):
    monkeypatch.setattr(columns, "_MOST_EXACT_WORK", exact_work)
    model, table = replace(fitted(task).model), table_for(task)[:24]
    effects, found = effects_of(model, table, reasons=2)
    np.testing.assert_allclose(
        found["baseline"] + effects.sum(axis=1), answers_of(model, found), atol=1e-9
    )
    assert found[:, : table.width + 1].equals(model.predict(table)[:, : table.width + 1])
    for at in (0, 17):
        assert effects_of(model, table[at], reasons=2)[1].equals(found[at])
    assert effects_of(replace(model), table.reverse(), reasons=2, jobs=1)[1].reverse().equals(found)


def test_the_baseline_is_near_the_mean_answer(fitted, table_for):
    for task, within in (("binary", 0.04), ("regression", 0.12)):
        model = fitted(task).model
        found = effects_of(model, table_for(task)[:1])[1]
        usual = answers_of(model, model.predict(table_for(task))).mean()
        assert found["baseline"][0] == pytest.approx(usual, abs=within)


def test_a_linear_effect_is_the_slope_times_the_way_from_the_mean(csv_file):
    rng = np.random.default_rng(0)
    area, floor = rng.uniform(30, 200, 900).round(), rng.integers(1, 30, 900)
    price = 4 * area - 2 * floor + 100 + rng.normal(0, 30, 900)
    table = pl.DataFrame({"建筑面积": area, "楼层": floor, "y": price})
    result = steelyard.fit(table, "y", recipe=recipe_of(csv_file, "ridge"))
    intercept, *slopes = result.coefficients
    slopes = {each.feature: each.values[0] for each in slopes}
    assert slopes == pytest.approx({"建筑面积": 4, "楼层": -2}, abs=0.3)
    row = {"建筑面积": 150, "楼层": 20}
    effects, found = effects_of(result.model, row, reasons=3)
    assert found["prediction"][0] == pytest.approx(
        intercept.values[0] + sum(slopes[n] * row[n] for n in row)
    )
    means = np.array([area.mean(), floor.mean()])
    np.testing.assert_allclose(effects[0], [*slopes.values()] * ([150, 20] - means), atol=10)
    assert found["reason_1"][0] == f"建筑面积 = 150 raises it by {effects[0, 0]:.0f}"
    assert found["reason_2"][0].startswith("楼层 = 20 lowers it by ")
    assert found["reason_3"][0] is None
    chinese = result.model.predict(row, reasons=1, lang="zh")["reason_1"][0]
    assert chinese == f"建筑面积 = 150 使预测值升高 {effects[0, 0]:.0f}"
    [line] = result.shapes[0].lines
    assert np.diff(line.answers) == pytest.approx(
        slopes["建筑面积"] * np.diff(result.shapes[0].values)
    )
    assert 'id="coefficient-table"' in result.to_html()


@pytest.mark.parametrize("positive", ["true", "false"])
def test_coefficients_are_log_odds_of_the_positive_class(positive, csv_file):
    table = tangled(300, 3, "binary")
    result = steelyard.fit(table, "y", positive=positive, recipe=recipe_of(csv_file, "logistic"))
    logits = sum(
        each.values[0] * (table[each.feature] if each.feature else 1)
        for each in result.coefficients
    )
    np.testing.assert_allclose(
        1 / (1 + np.exp(-logits.to_numpy())), result.model.predict(table)[f"proba_{positive}"]
    )


@pytest.mark.parametrize("width", [3, 14])
@pytest.mark.parametrize("learner", ["lightgbm", "logistic"])
def test_an_unused_column_gets_zero(learner, width, csv_file):
    table = tangled(300, width, "binary")
    recipe = recipe_of(csv_file, learner, more='[steps]\nselect = "f-test"\nkeep = 2')
    model = steelyard.fit(table, "y", recipe=recipe).model
    effects, _ = effects_of(model, table[:20])
    assert (effects != 0).any(axis=0).sum() == 2
    assert effects[:, 0].all()


@pytest.mark.parametrize("path", sorted(OLD.glob("*.steelyard")), ids=lambda path: path.stem)
def test_a_model_of_the_first_release_is_explained(path):
    model = steelyard.load(path)
    effects, found = effects_of(
        model, pl.read_csv(OLD / "rows.csv", infer_schema=False)[:4], reasons=1
    )
    np.testing.assert_allclose(
        found["baseline"] + effects.sum(axis=1), answers_of(model, found), atol=1e-9
    )
    assert effects.any()


@pytest.mark.parametrize("with_encoder", [False, pytest.param(True, marks=pytest.mark.slow)])
def test_words_push_their_own_way_and_add_up(with_encoder, csv_file, request):
    if with_encoder:
        request.getfixturevalue("pretrained")
    rng = np.random.default_rng(0)
    is_good, dishes = rng.random(300) < 0.5, ["米饭", "面条", "饺子", "豆腐"]
    # A third have no verdict, so that the lack of one word does not stand for the other.
    verdicts = np.where(np.arange(300) % 3, np.where(is_good, "good", "差"), "")
    lists = ([each, *rng.choice(dishes, rng.integers(2, 5))] for each in verdicts)
    texts = ["，".join(rng.permutation([*filter(None, each)])) for each in lists]
    recipe = recipe_of(csv_file, "cosine_kernel" if with_encoder else "linear_svm")
    options = {"encoder": "auto"} if with_encoder else {}
    table = pl.DataFrame({"text": texts, "y": is_good})
    model = steelyard.fit(table, "y", recipe=recipe, kind={"text": "text"}, **options).model
    rows = ["面条，米饭，good，豆腐", "饺子，豆腐，差，米饭", "", "米饭 " * 300 + "差"]
    found = steelyard.explain(model, rows, reasons=1).predictions
    assert found["raising_text"][0].startswith("good")
    assert found["lowering_text"][1].startswith("差")
    assert found["reason_1"][1].startswith("text with “差” lowers the chance of 'true' by ")
    assert found["baseline"][0] == pytest.approx(0.5, abs=0.1)
    for at in (0, 3):
        alone = steelyard.explain(model, rows, row=at + 1).explanation
        [text] = alone.texts
        assert "".join(each.text for each in text.segments) == rows[at]
        assert sum(each.effect or 0 for each in text.segments) == pytest.approx(
            found["effect_text"][at]
        )


def test_the_model_file_holds_no_training_row_or_text(fitted, table_for):
    typical, table = fitted("regression").model.background, table_for("regression")
    assert "note" not in typical.cells
    days = table["day"].cast(pl.Int32).cast(pl.Float64)
    real = set(zip(table["amount"], table["city"], days, strict=True))
    made = zip(*(typical.cells[name] for name in ("amount", "city", "day")), strict=True)
    assert sum(row in real for row in made) < typical.rows / 8


def test_an_amount_that_is_held_at_zero_still_adds_up(csv_file):
    table = tangled(200, 3).with_columns(pl.col("y").clip(0))
    model = steelyard.fit(table, "y", recipe=recipe_of(csv_file, "ridge")).model
    effects, found = effects_of(model, {"x0": -9, "x1": 0, "x2": 0})
    assert found["prediction"][0] == 0
    assert found["baseline"][0] + effects.sum() == pytest.approx(0)


@pytest.mark.parametrize("task", ["binary", "multiclass"])
def test_a_steep_link_is_sampled_nearly_as_if_every_order_were_tried(task, csv_file, monkeypatch):
    table = tangled(400, 7)
    total = table.drop("y").sum_horizontal()
    table = table.with_columns(y=total > 0 if task == "binary" else total.clip(-1, 1).cast(int))
    recipe, found = recipe_of(csv_file, "logistic", more="grid = { C = 100 }"), []
    model = steelyard.fit(table, "y", recipe=recipe).model
    for work in (0, np.inf):
        monkeypatch.setattr(columns, "_MOST_EXACT_WORK", work)
        found.append(effects_of(replace(model), table[:20])[0])
    assert np.linalg.norm(found[0] - found[1]) < 0.07 * np.linalg.norm(found[1])


def test_no_word_moves_a_chance_by_more_than_all_of_it(csv_file):
    table = pl.DataFrame({"text": ["brand new", "well worn"] * 40, "y": ["new", "used"] * 40})
    table = table.with_columns(pl.col("text") + " item " + pl.int_range(80).cast(str))
    recipe = recipe_of(csv_file, "linear_svm")
    model = steelyard.fit(table, "y", recipe=recipe, kind={"text": "text"}, keep="text").model
    for row in ("brand new, well worn", "new new new worn worn worn", "brand well"):
        [text] = steelyard.explain(model, [row], row=1).explanation.texts
        effects = np.array([each.effect or 0 for each in text.segments])
        assert 0 < effects.clip(min=0).sum() < 1
        assert -1 < effects.clip(max=0).sum() < 0
