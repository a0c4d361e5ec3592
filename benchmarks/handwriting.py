"""Accuracy on drawings and photos. Pendigits results use writers that were held out from the bundled styles."""

import re
from collections import defaultdict
from pathlib import Path
from unittest.mock import patch

import numpy as np
from PIL import Image, ImageDraw

import nbgui
from benchmarks.window import open_trained_window
from nbgui.api import Model
from scripts.build_digit_forms import PENDIGITS_PATH, fit_bundled_styles, read_pen_samples

FOLD_COUNT = 5
NUMBERS_PER_FOLD = 200
SUBSAMPLE_STRIDE = 7  # Every nth digit is also tested with reversed strokes and as a photo.
LETTERS = "AEFHKMNRWXkx"


def _fit_to_canvas(strokes, size, rng):
    """Scale `strokes` to the fraction `size` of the canvas, and move them to a random position."""
    points = np.concatenate(strokes)
    scale = size * 28 / np.ptp(points, axis=0).max()
    offset = rng.uniform(0, 28 - scale * np.ptp(points, axis=0))
    return [(stroke - points.min(axis=0)) * scale + offset for stroke in strokes]


def _generate_number(samples, rng):
    """Return the strokes and label of 2 to 4 jittered digits by one writer, with gaps of 5 to 45 % of their height."""
    writer = samples[rng.integers(len(samples))].writer
    writer_samples = [sample for sample in samples if sample.writer == writer]
    digits = [writer_samples[index] for index in rng.integers(len(writer_samples), size=rng.integers(2, 5))]
    strokes, left = [], 0
    for sample in digits:
        points = np.concatenate(sample.strokes)
        width, height = np.ptp(points, axis=0)
        scale = rng.lognormal(0, 0.08) / max(height, 0.6 * width)
        offset = [left, rng.normal(0, 0.06) - scale * height / 2]
        strokes += [(stroke - points.min(axis=0)) * scale + offset for stroke in sample.strokes]
        left += scale * width + rng.uniform(0.05, 0.45)
    return strokes, "".join(sample.label for sample in digits)


def _explain_drawing(driver, strokes, rng, min_size=0.35):
    """Replay `strokes` as mouse events, and return the explanation of the whole drawing."""
    driver.find_widget("digitCanvas").clear()
    driver.draw_strokes(_fit_to_canvas(strokes, rng.uniform(min_size, 0.95), rng))
    result = driver.tab.controller.query_result
    return (result.sequence_result or result).explanation


def _get_model(driver):
    return Model(driver.run.classifier, None, "", set())


def _explain_photo(model, strokes, rng, scratch_directory):
    points = np.concatenate(strokes)
    height = rng.uniform(100, 280)
    scale = height / np.ptp(points[:, 1])
    page = Image.new("L", (np.ptp(points, axis=0) * scale + 120).astype(int).tolist(), 235)
    pen_width = max(3, round(height * rng.uniform(0.025, 0.08)))
    for stroke in strokes:
        ImageDraw.Draw(page).line(((stroke - points.min(axis=0)) * scale + 60).ravel().tolist(), 30, pen_width, "curve")
    page.reduce(2).save(path := Path(scratch_directory, "writing.png"))
    return model.explain(path)


def _count_outcomes(outcomes_by_task):
    return {
        "outcome_counts": {name: [int(sum(outcomes)), len(outcomes)] for name, outcomes in outcomes_by_task.items()}
    }


def measure_held_out_writers(scratch_directory):
    samples, rng = read_pen_samples(PENDIGITS_PATH), np.random.default_rng(0)
    writers = sorted({sample.writer for sample in samples})
    outcomes_by_task = defaultdict(list)
    with open_trained_window() as driver:
        for fold in range(FOLD_COUNT):
            test_writers = writers[fold::FOLD_COUNT]
            bundled_styles = fit_bundled_styles([sample for sample in samples if sample.writer not in test_writers])
            with patch("nbgui.kinds.digits.kind.load_bundled_styles", return_value=bundled_styles):
                driver.click_button("Train")
            pen_mixture = driver.run.classifier.pen_mixture
            assert pen_mixture.style_sizes.sum() == 2 * bundled_styles.pen_styles.style_sizes.sum()
            test = [sample for sample in samples if sample.writer in test_writers]
            for task, is_correct in _iter_task_outcomes(driver, test, rng, scratch_directory):
                outcomes_by_task[task].append(is_correct)
    return _count_outcomes(outcomes_by_task)


def _iter_task_outcomes(driver, samples, rng, scratch_directory):
    model = _get_model(driver)
    for label, _, strokes in samples:
        explanation = _explain_drawing(driver, strokes, rng)
        yield "digits drawn", explanation.prediction == label
        yield "digits drawn, with a confidence under 0.9", explanation.confidence < 0.9
    for label, _, strokes in samples[::SUBSAMPLE_STRIDE]:
        explanation = _explain_drawing(driver, [stroke[::-1] for stroke in strokes], rng)
        yield "digits drawn with every stroke reversed", explanation.prediction == label
        yield "digits in photos", _explain_photo(model, strokes, rng, scratch_directory).prediction == label
    for strokes, label in (_generate_number(samples, rng) for _ in range(NUMBERS_PER_FOLD)):
        yield "numbers drawn", _explain_drawing(driver, strokes, rng, 0.8).prediction == label
        yield "numbers in photos", _explain_photo(model, strokes, rng, scratch_directory).prediction == label


def measure_external_corpora(scratch_directory, corpora_directory):
    corpora_directory, rng = Path(corpora_directory), np.random.default_rng(0)
    samples = [sample for path in corpora_directory.glob("letters/*.jsonl.gz") for sample in read_pen_samples(path)]
    letters = [sample.strokes for sample in samples if sample.label in LETTERS]
    with open_trained_window() as driver:
        model = _get_model(driver)
        drawing_confidences = [_explain_drawing(driver, strokes, rng).confidence for strokes in letters]
    photo_confidences = [_explain_photo(model, strokes, rng, scratch_directory).confidence for strokes in letters]
    cheque_paths = sorted(corpora_directory.glob("numbers/*"))
    expected_numbers = [path.name.split("_")[0] for path in cheque_paths]
    # The labels have no separators.
    is_correct = np.equal([re.sub(r"\D", "", str(text)) for text in model.predict(cheque_paths)], expected_numbers)
    train, test = (corpora_directory / f"pixel-csv/optdigits.{part}" for part in ("tra", "tes"))
    scores = nbgui.train("digits", train, test=test).scores
    outcomes_by_task = {
        "cheques": is_correct,
        "cheques, the half held out from tuning": is_correct[1::2],
        "letters drawn, with a confidence under 0.9": np.less(drawing_confidences, 0.9),
        "letters in photos, with a confidence under 0.9": np.less(photo_confidences, 0.9),
        "optdigits": scores.y_pred == scores.y_true,
    }
    return _count_outcomes(outcomes_by_task)
