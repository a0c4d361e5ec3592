"""Project files that a release wrote. Never regenerate the fixtures: they stand for users' files."""

import json
from fractions import Fraction
from pathlib import Path

import pytest

from nbgui.kinds.registry import get_data_kind
from nbgui.persistence.project_file import read_project
from nbgui.pipeline.data_kind import ReadContext
from nbgui.pipeline.options import ReadOptions
from nbgui.pipeline.training import TrainingPipeline
from nbgui.progress import ignore_progress
from nbgui.session.loading import restore_inputs
from nbgui.session.query_result import QueryResult

PROJECT_DIRECTORY = Path(__file__).parents[1] / "fixtures/project_1"
PREDICTIONS = json.loads((PROJECT_DIRECTORY / "predictions.json").read_text())


def read_tab(kind_name, file_name="edited.nbproj"):
    return next(tab for tab in read_project(PROJECT_DIRECTORY / file_name).tabs if tab.kind == kind_name)


@pytest.mark.parametrize(("kind_name", "expected"), [("text", "abusive"), ("table", "foggy")])
def test_edited_cell_is_restored(kind_name, expected):
    assert read_tab(kind_name).source.rows.get_cell(0, 0) == expected


def test_drawings_are_restored():
    inputs, _ = restore_inputs(get_data_kind("digits"), read_tab("digits", "drawings.nbproj"), ReadContext())
    dataset = inputs.source.to_dataset(get_data_kind("digits"), ReadContext())
    assert list(map(str, dataset.labels.to_list())) == ["7", "0", "1", "7"]


def test_user_example_is_restored():
    (example,) = read_tab("digits").user_examples
    assert (example.label, len(example.drawing.strokes)) == ("4", 1)


def test_costs_are_restored():
    assert read_tab("table").costs == (("no", "yes", 7.0),)


def test_read_options_are_restored():
    expected = ReadOptions(separator=";", missing="?", label="play", ignore="temperature", categorical="windy")
    assert read_tab("table").source.read_options == expected


def test_training_options_are_restored():
    assert read_tab("text").training_options.smoothing == Fraction(1, 3)


@pytest.mark.parametrize("file_name", PREDICTIONS)
@pytest.mark.parametrize("kind_name", ["digits", "text", "table"])
def test_restored_tab_predicts_as_recorded(file_name, kind_name):
    kind, tab = get_data_kind(kind_name), read_tab(kind_name, file_name)
    inputs, warnings = restore_inputs(kind, tab, ReadContext())
    run = (
        TrainingPipeline(kind, inputs, ignore_progress)
        .fit_run()
        .with_adjustments(tab.decision_options, tab.user_examples)
    )
    explanation = QueryResult.from_query(kind, run, tab.query, None, None).explanation
    expected = PREDICTIONS[file_name][kind_name.title()]
    assert (warnings, len(run.dataset), explanation.prediction) == ([], expected["row_count"], expected["prediction"])
    # The digit models compute in float32, whose rounding depends on the processor.
    assert explanation.probabilities == pytest.approx(expected["probabilities"], abs=1e-4)
