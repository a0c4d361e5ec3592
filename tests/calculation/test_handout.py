import pytest
from query_results import build_exercise_result

from nbgui.calculation.export import to_plain_text
from nbgui.calculation.handout import build_handout, to_latex_document


def build_exercise(name, title="Exercise", **options):
    result = build_exercise_result(name, **options)
    return build_handout(result.run, result.query, result.features, title, has_solution=False)


@pytest.mark.parametrize(
    ("name", "options", "fragments"),
    [
        ("li_hang", {}, ["λ = 1", "prior is smoothed", "number of values", "greatest posterior"]),
        ("li_hang", {"smoothing": 0, "costs": {(1, -1): 2}}, ["λ = 0", "not smoothed", "-1 when it is 1 costs 2"]),
        ("li_hang", {"priors": {1: 0.25}}, ["The prior is given: P(1) = 0.25."]),
        ("watermelon", {}, ["divides by n."]),
        ("watermelon", {"sample_variance": True}, ["divides by n − 1."]),
        ("china", {"model": "bag", "smooth_prior": False}, ["Every occurrence", "not smoothed", "such as ! and $"]),
        ("china", {"model": "bernoulli", "punctuation": False}, ["Absent words", "symbols are dropped"]),
    ],
)
def test_handout_states_its_conventions(name, options, fragments):
    text = to_plain_text(build_exercise(name, **options))
    assert [fragment for fragment in fragments if fragment not in text] == []


def test_title_is_escaped_in_latex():
    latex = to_latex_document(build_exercise("li_hang", "Q&A\n#1 -- 50% \\input{x}"))
    assert r"\section*{Q\&A \#1 -{}- 50\% \textbackslash{}input\{x\}}" in latex
