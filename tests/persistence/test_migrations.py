import json
from pathlib import Path

import numpy as np
import pytest
from samples import load_mnist

import nbgui

LEGACY_DIRECTORY = Path(__file__).parents[1] / "fixtures/format_1_and_2"


def test_format_1_textbook_models_give_the_reference_probabilities():
    assert nbgui.load(LEGACY_DIRECTORY / "text-1.nbgui").predict_proba(["stupid garbage"])[0, 0] == pytest.approx(
        0.906064, abs=1e-6
    )
    assert nbgui.load(LEGACY_DIRECTORY / "table-1.nbgui").predict_proba([2, "S"])[0, 0] == pytest.approx(28 / 43)


@pytest.mark.parametrize("version", [1, 2])
def test_legacy_models_predict_as_recorded(version):
    for name, (queries, probabilities) in json.loads(
        (LEGACY_DIRECTORY / f"answers-{version}.json").read_text()
    ).items():
        examples = load_mnist(400)[0][queries] if name.startswith("digits") else queries
        np.testing.assert_allclose(
            nbgui.load(LEGACY_DIRECTORY / name).predict_proba(examples), probabilities, atol=2e-3
        )
