"""Model files that releases wrote. Never regenerate the fixtures: they stand for users' files."""

import json
import zipfile
from pathlib import Path

import numpy as np
import pytest
from samples import load_mnist

import nbgui

FORMAT_3_DIRECTORY = Path(__file__).parents[1] / "fixtures/format_3"
FORMAT_3_PREDICTIONS = json.loads((FORMAT_3_DIRECTORY / "predictions.json").read_text())


def read_header(path):
    with zipfile.ZipFile(path) as archive:
        (name,) = (name for name in archive.namelist() if name.endswith(".json"))
        return json.loads(archive.read(name))


def assert_contains(actual, expected):
    """Assert that the JSON value `actual` has every key and value of `expected`. Array member names may differ."""
    if isinstance(expected, dict):
        assert expected.keys() <= actual.keys()
        for key in expected.keys() - {"array", "version"}:
            assert_contains(actual[key], expected[key])
    elif isinstance(expected, list):
        for actual_item, expected_item in zip(actual, expected, strict=True):
            assert_contains(actual_item, expected_item)
    else:
        assert actual == expected


@pytest.mark.parametrize("name", FORMAT_3_PREDICTIONS)
def test_format_3_model_predicts_as_recorded(name):
    expected = FORMAT_3_PREDICTIONS[name]
    queries = load_mnist(400)[0][expected["queries"]] if name.startswith("digits") else expected["queries"]
    model = nbgui.load(FORMAT_3_DIRECTORY / name)
    assert model.predict(queries) == expected["predictions"]
    # The digit models compute in float32, whose rounding depends on the processor.
    np.testing.assert_allclose(model.predict_proba(queries), expected["probabilities"], atol=1e-4)
    assert model.explain(queries[0]).log_odds == pytest.approx(expected["log_odds"], abs=1e-3)


@pytest.mark.parametrize("name", FORMAT_3_PREDICTIONS)
def test_saving_a_format_3_model_keeps_every_stored_key_and_value(name, tmp_path):
    nbgui.load(FORMAT_3_DIRECTORY / name).save(tmp_path / name)
    assert_contains(read_header(tmp_path / name), read_header(FORMAT_3_DIRECTORY / name))
