import csv
import io
import math

import numpy as np
import pytest
from digit_samples import LETTER_STROKES, TEST_IMAGES, render_page, write_text
from samples import format_csv

from nbgui.kinds.digits.classifier import OUTLIER_NOTE
from nbgui.kinds.digits.photo_reader import read_photos
from nbgui.kinds.digits.strokes import Handwriting, render_strokes
from nbgui.pipeline.options import DecisionOptions
from nbgui.pipeline.queries import Drawing, UserExample


@pytest.mark.parametrize("is_drawn", [True, False])
def test_prior_reweights_posterior_of_every_symbol(styles_model, is_drawn):
    render_page(["47 505"]).save(file := io.BytesIO(), "PNG")
    picture = read_photos([("page", file.getvalue())]).examples.handwriting[0]
    handwriting = Handwriting(write_text("47 505"), True) if is_drawn else picture
    classifier = styles_model.classifier
    # Every class on the page has its prior multiplied by a small factor, relative to all the other classes.
    priors = tuple((digit, 1e-3 * classifier.estimated_priors[digit]) for digit in (0, 4, 5, 7))
    (page,) = classifier.read_pages(handwriting)
    (reweighted_page,) = classifier.with_decision_options(DecisionOptions((), priors)).read_pages(handwriting)
    confidences, reweighted_confidences = (
        [symbol.confidence for number in item.numbers for symbol in number.symbols] for item in (page, reweighted_page)
    )
    assert np.less(reweighted_confidences, confidences).tolist() == [True] * 5


def test_number_confidence_follows_bayes_rule_under_prior(styles_model, tmp_path):
    render_page(["47"]).save(path := tmp_path / "47.png")
    estimates = styles_model.classifier.estimated_priors
    ratios = np.where(np.arange(10) == 9, 0.999 / estimates[9], 0.001 / (1 - estimates[9]))
    weights = styles_model.predict_proba(styles_model.segment(path)) * ratios
    expected = math.prod(weights.max(axis=1) / weights.sum(axis=1))
    assert styles_model.explain(path, priors={9: 0.999}).confidence == pytest.approx(expected, rel=1e-4)


def test_prior_does_not_hide_outlier_note(styles_model, tmp_path, write_file, run_cli):
    outlier = render_strokes(LETTER_STROKES["K"])
    path = write_file(format_csv([outlier.tolist(), *TEST_IMAGES[:600].tolist()]))  # more than one scoring batch
    styles_model.save(tmp_path / "model")
    stdout = run_cli("predict", tmp_path / "model", path, "--prior", styles_model.predict(outlier)[0], "0.999")[1]
    row = next(csv.DictReader(io.StringIO(stdout)))
    assert (float(row["confidence"]) > 0.95, row["note"]) == (True, OUTLIER_NOTE)


def test_prior_does_not_hide_outlier_note_of_number(styles_model, tmp_path):
    render_page(["4K"]).save(path := tmp_path / "4K.png")
    label = styles_model.predict(styles_model.segment(path))[1]
    assert "symbol 2 is unlike" in styles_model.explain(path, priors={label: 0.999}).notes[0]


def test_prior_is_removed_with_its_user_class(styles_model):
    classifier = styles_model.classifier.with_user_examples((UserExample(Drawing(tuple(LETTER_STROKES["K"])), "K"),))
    classifier = classifier.with_decision_options(DecisionOptions((), (("K", 0.2), (4, 0.3))))
    assert classifier.without_user_examples().priors == ((4, 0.3),)
