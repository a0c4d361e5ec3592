"""Text and notebook HTML representations of results."""

import base64
import io
import re
from importlib.resources import files
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image
from samples import LI_HANG_PATH, POSTS_PATH, fit_model, generate_texts, load_mnist

import nbgui

MARKUP = "<img src=x>&amp;"


def parse_html(result):
    """Parse the result's HTML as XML, which also checks that it is well formed."""
    return ElementTree.fromstring(result._repr_html_())


def get_text(element):
    return " ".join(element.itertext())


def test_results_have_the_public_types():
    model = nbgui.train("text", POSTS_PATH)
    results = model, model.scores, model.evaluate(POSTS_PATH), model.explain("dog")
    assert list(map(type, results)) == [nbgui.Model, nbgui.Evaluation, nbgui.Evaluation, nbgui.Explanation]


def test_package_is_marked_as_typed():
    assert (files("nbgui") / "py.typed").is_file()


def test_model_string_equals_cli_output(run_cli):
    model = nbgui.train("table", LI_HANG_PATH)
    assert f"{model}\n" == run_cli("train", "table", LI_HANG_PATH)[1]


def test_trained_and_loaded_models_show_row_count_and_accuracy(tmp_path):
    model = nbgui.train("table", LI_HANG_PATH)
    model.save(tmp_path / "model")
    for output in (
        str(loaded_model := nbgui.load(tmp_path / "model")),
        get_text(parse_html(loaded_model)),
        get_text(parse_html(model)),
    ):
        assert "Trained on 15 rows" in output
        assert model.scores.accuracy_summary in output


def test_evaluation_shows_confusion_matrix():
    scores = nbgui.train("text", ["cash", "lunch"], ["spam", "ham"]).evaluate(["cash"] * 3, ["spam", "ham", "ham"])
    rows = [list(map(get_text, row)) for row in parse_html(scores).findall(".//table")[1].iter("tr")]
    assert rows == [["", "ham", "spam"], ["ham", "0", "2"], ["spam", "0", "1"]]


def test_explanation_string_lists_contributions():
    explanation = nbgui.train("text", ["cash", "lunch"], ["spam", "ham"]).explain("cash")
    assert [" ".join(line.split()) for line in str(explanation).splitlines()] == [
        "spam, with a probability of 66.7 %.",
        "",
        "Evidence for spam against ham, in log-odds:",
        "+0.00 the prior",
        "+0.69 cash",
        "+0.69 in all",
    ]


def test_words_are_colored_by_contribution_sign():
    explanation = nbgui.train("text", POSTS_PATH).explain("stupid my zebra garbage")
    styles = {span.text: span.get("style") for span in parse_html(explanation).findall(".//span[@title]")}
    assert list(styles) == ["stupid", "my", "zebra", "garbage"]
    assert ["rgba(48," in styles[word] for word in ("stupid", "my", "garbage")] == [True, False, True]
    assert "dotted" in styles["zebra"]


def test_calculation_has_li_hangs_posterior_fraction():
    assert "28 43" in get_text(parse_html(nbgui.train("table", LI_HANG_PATH).explain([2, "S"])).find(".//details"))


@pytest.mark.parametrize("model_name", ["styles", "textbook"])
def test_digit_explanation_shows_image_and_heatmap(model_name):
    images, labels = load_mnist(150)
    explanation = nbgui.train("digits", images, labels, model=model_name).explain(images[0])
    sources = (image.get("src").partition(",")[2] for image in parse_html(explanation).findall(".//img"))
    query_image, heatmap = (
        np.asarray(Image.open(io.BytesIO(base64.b64decode(source))))[::6, ::6] for source in sources
    )
    assert (255 - query_image.ravel() == images[0]).all()
    red, _, blue = heatmap.reshape(-1, 3)[explanation.term_values.argmax()]
    assert blue > red


@pytest.mark.parametrize(("model_name", "smoothing"), [("auto", None), ("bernoulli", 1), ("set", 0)])
@pytest.mark.parametrize("message", ["w1 w2 w3 w17 w40 w59", "", "unknown"])
def test_explanation_renders_with_or_without_a_prediction(model_name, smoothing, message):
    explanation = fit_model("text", *generate_texts(60), model=model_name, smoothing=smoothing).explain(message)
    assert str(explanation).splitlines()[0] in get_text(parse_html(explanation))
    assert not re.search(r"\bnan\b", explanation._repr_html_())


def test_markup_and_control_characters_are_escaped():
    text = nbgui.train("text", [f"{MARKUP} \x1b", "other"], [MARKUP, "b"])
    table = nbgui.train("table", {MARKUP: [MARKUP, "x"], "label": [MARKUP, "b"]})
    for result in (text, text.explain(f"{MARKUP} \x1b"), table.scores, table.explain([MARKUP])):
        assert parse_html(result).find(".//img") is None
        assert MARKUP in "".join(parse_html(result).itertext())
        assert "\x1b" not in str(result) + result._repr_html_()
