"""Model files whose JSON was edited, one scalar at a time."""

import json
import math
import zipfile
from pathlib import Path

import numpy as np
import pytest
from samples import load_mnist

import nbgui
from nbgui.errors import InputError
from nbgui.io.format_detection import MODEL_HEADER_NAME

FIXTURE_DIRECTORY = Path(__file__).parents[1] / "fixtures/format_3"
PREDICTIONS = json.loads((FIXTURE_DIRECTORY / "predictions.json").read_text())
SMALL_FIXTURE_NAMES = [name for name in PREDICTIONS if name not in ("digits-extra-forms.nbgui", "text-selection.nbgui")]
REPLACEMENTS = {
    int: [-1, 0, 1, 10**9],
    float: [-1.0, 0.0, 1e-320, 1e-6, 1e6, 1e12, 1e308, math.inf],
    str: ["x"],
    bool: [True, False],
    type(None): [-1.0, "x"],
}


class ModelEditor:
    def __init__(self, name, directory):
        with zipfile.ZipFile(FIXTURE_DIRECTORY / name) as archive:
            self.members = {member: archive.read(member) for member in archive.namelist()}
        self.header = json.loads(self.members.pop(MODEL_HEADER_NAME))
        self.path = directory / name

    def load_with_value(self, keys, value):
        """Load the model with the scalar at the path `keys` replaced by `value`."""
        parent = self.header["model"]
        for key in keys[:-1]:
            parent = parent[key]
        original, parent[keys[-1]] = parent[keys[-1]], value
        with zipfile.ZipFile(self.path, "w") as archive:
            for member, content in (self.members | {MODEL_HEADER_NAME: json.dumps(self.header)}).items():
                archive.writestr(member, content)
        parent[keys[-1]] = original
        return nbgui.load(self.path)


def iter_scalars(value, keys=()):
    """Yield (path, scalar). Of list items with the same type tag or JSON type, only the first two are visited."""
    if isinstance(value, dict):
        for key in sorted(value.keys() - {"array"}):
            yield from iter_scalars(value[key], (*keys, key))
    elif isinstance(value, list):
        tags = [item.get("type") if isinstance(item, dict) else type(item) for item in value]
        for index, item in enumerate(value):
            if tags[:index].count(tags[index]) < 2:
                yield from iter_scalars(item, (*keys, index))
    else:
        yield keys, value


@pytest.mark.parametrize("name", SMALL_FIXTURE_NAMES)
def test_edited_model_is_refused_or_gives_finite_probabilities(name, tmp_path):
    editor, queries = ModelEditor(name, tmp_path), PREDICTIONS[name]["queries"]
    queries = load_mnist(400)[0][queries] if name.startswith("digits") else queries
    failures, accepted_count = [], 0
    for keys, original in list(iter_scalars(editor.header["model"])):
        for value in REPLACEMENTS[type(original)]:
            try:
                probabilities = editor.load_with_value(keys, value).predict_proba(queries)
            except InputError:
                continue
            accepted_count += 1
            if not np.isfinite(probabilities).all():
                failures.append((keys, value))
    assert accepted_count > 0
    assert failures == []


@pytest.mark.parametrize(
    ("name", "keys", "value"),
    [
        ("table-textbook", ("bayes", "blocks", 0, "smoothing"), -0.5),
        ("table-textbook", ("columns", 1, "decimal"), ";"),
        ("table-textbook", ("columns", 2, "position"), -1),
        ("table-textbook", ("classes", 1), "x"),
        ("table-auto", ("bayes", "weights", 0), 1e200),
        ("table-auto", ("bayes", "blocks", 0, "axes", 0, "column"), 99),
        ("table-auto", ("bayes", "blocks", 0, "axes", 0, "values", 0), 7),
        ("text-set", ("bayes", "prior_weight"), math.inf),
        ("text-set", ("calibration", "scale"), -1),
        ("text-set", ("ngrams",), 10**9),
        ("digits-textbook", ("bayes", "prior_smoothing"), -2),
        ("digits-styles", ("bayes", "blocks", 0, "smoothing"), 0),
    ],
)
def test_impossible_value_is_refused_as_damaged(name, keys, value, tmp_path):
    with pytest.raises(InputError, match="damaged"):
        ModelEditor(f"{name}.nbgui", tmp_path).load_with_value(keys, value)
