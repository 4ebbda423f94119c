"""Rules that hold across the whole source, and the architecture page's own example."""

import ast
import doctest
import inspect
import pickle
import re
import subprocess
import sys
from collections import Counter
from pathlib import Path
from typing import get_args

import pytest

import steelyard
from steelyard.core.result import Result
from steelyard.core.values import TaskName
from steelyard.learners.catalog import LEARNERS
from steelyard.model.model import Model

SOURCE = Path(steelyard.__file__).parent
MODULES = {path: ast.parse(path.read_text("utf-8")) for path in SOURCE.rglob("*.py")}
PAGE = (Path(__file__).parent.parent / "docs" / "architecture.md").read_text("utf-8")


def public_callables():
    for module in (steelyard, steelyard.text, steelyard.metrics):
        for name in dir(module):
            value = getattr(module, name)
            is_made_for_you = inspect.isclass(value) and issubclass(value, Exception | Result)
            is_ours = getattr(value, "__module__", "").startswith("steelyard")
            if callable(value) and is_ours and not is_made_for_you and not name.startswith("_"):
                yield pytest.param(value, id=f"{module.__name__}.{name}")
    yield pytest.param(Model.predict, id="Model.predict")


@pytest.mark.parametrize("function", list(public_callables()))
def test_a_public_function_documents_its_parameters_result_and_an_example(function):
    text = inspect.getdoc(function)
    entries = {
        name for line in re.findall(r"^\**([\w, ]+)$", text, re.M) for name in line.split(", ")
    }
    assert set(inspect.signature(function).parameters) - {"self"} <= entries
    assert "Returns" in entries or inspect.isclass(function)
    assert ">>> " in text


@pytest.mark.slow
@pytest.mark.parametrize("function", list(public_callables()))
def test_the_example_in_a_docstring_prints_what_it_shows(function, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {"steelyard": steelyard}
    example = doctest.DocTestParser().get_doctest(inspect.getdoc(function), names, "", None, 0)
    assert not doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(example).failed


def test_no_message_has_an_option_written_into_it():
    written = [
        (path.name, node.value)
        for path, tree in MODULES.items()
        for node in ast.walk(tree)
        if isinstance(node, ast.Constant) and isinstance(node.value, str)
        if path.parent.name != "cli" and re.search(r"(?<![\w-])--[a-z]{2}", node.value)
    ]
    assert written == []


def test_no_public_class_name_has_two_meanings():
    classes = (n for tree in MODULES.values() for n in tree.body if isinstance(n, ast.ClassDef))
    counts = Counter(each.name for each in classes if not each.name.startswith("_"))
    assert [name for name, count in counts.items() if count > 1] == []


def test_the_learner_on_the_architecture_page_works(monkeypatch, table_for, csv_file, tmp_path):
    [code], names = re.findall(r"```python\n(.*?)```", PAGE, re.S), {}
    exec(code, names)
    monkeypatch.setitem(LEARNERS, "lasso", names["LASSO"])
    recipe = 'format = 1\n[[candidates]]\nlearner = "lasso"\ngrid.alpha = [0.01, 100]'
    table = table_for("regression")
    result = steelyard.fit(table, "y", recipe=csv_file(recipe, "r.toml"), out=tmp_path / "run")
    assert result.summary.model.settings == {"alpha": 0.01}
    assert result.model.pipelines[0].features.columns == {"amount", "city", "day"}
    loaded = steelyard.load(tmp_path / "run" / "model.steelyard")
    assert loaded.predict(table).equals(result.model.predict(table))


def test_only_learning_waits_for_scikit_learn():
    code = (
        "import sys; from steelyard.text import cut; "
        "from steelyard import agree, compare, feature_matrix, inspect, predict, score, split; "
        "print(*sys.modules)"
    )
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, check=True)
    imported = set(done.stdout.decode().split())
    assert "polars" in imported
    assert not imported & {"sklearn", "numba", "lightgbm"}


def test_a_public_function_can_be_pickled():
    """As scikit-learn does with a scorer."""
    for each in public_callables():
        assert pickle.loads(pickle.dumps(each.values[0])) is each.values[0]


def task_tests(tree):
    """Yield each place that asks which task it has, by class or by name."""
    classes = {"Binary", "Classification", "Multiclass", "Multilabel", "Regression", "Unsupervised"}
    for node in ast.walk(tree):
        if isinstance(node, ast.Call) and ast.unparse(node.func) in ("isinstance", "issubclass"):
            asked = {*re.findall(r"\w+", ast.unparse(node.args[1]))} & classes
        elif isinstance(node, ast.Compare):
            asked = {*re.findall(r"'(\w+)'", ast.unparse(node))} & {*get_args(TaskName)}
            asked = "task" in ast.unparse(node) and asked
        else:
            asked = isinstance(node, ast.MatchClass) and ast.unparse(node.cls) in classes
        if asked:
            yield node


def test_few_places_outside_the_tasks_ask_which_task_they_have():
    places = [
        f"{path.relative_to(SOURCE)}:{node.lineno}"
        for path, tree in MODULES.items()
        if SOURCE / "tasks" not in path.parents
        for node in task_tests(tree)
    ]
    assert len(places) <= 30, places


def test_no_folder_has_more_than_sixteen_modules():
    sizes = Counter(path.parent for path in MODULES)
    assert [folder for folder, size in sizes.items() if size > 16] == []
