import math
import re
from fractions import Fraction as F

import numpy as np
import pytest
from samples import LI_HANG_PATH, PENGUINS_PATH, load_dataset

import nbgui
from nbgui.calculation.arithmetic import compute_row_masks, compute_solution
from nbgui.calculation.export import to_latex, to_plain_text
from nbgui.calculation.typesetting import build_calculation


def calculate_query(model, query, build=build_calculation):
    dataset = load_dataset(model.classifier.kind_name, query, model, require_labels=False)
    return build(model.classifier, model.classifier.encode(dataset.examples), model.explain(query))


@pytest.mark.parametrize(
    ("options", "products", "posterior", "line"),
    [
        ({"smoothing": 0}, [F(1, 15), F(1, 45)], F(3, 4), "9/15 · 3/9 · 1/9 = 1/45"),
        ({}, [F(28, 459), F(5, 153)], F(28, 43), "7/17 · 3/9 · 4/9 = 28/459"),
        ({"smooth_prior": False}, [F(8, 135), F(1, 30)], F(16, 25), "9/15 · 4/12 · 2/12 = 1/30"),
    ],
)
def test_li_hang_example_matches_exact_fractions(options, products, posterior, line):
    model = nbgui.train("table", LI_HANG_PATH, **options)
    solution = calculate_query(model, [2, "S"], compute_solution)
    assert (list(solution.products.values()), solution.posteriors[0]) == (products, posterior)
    assert model.predict_proba([2, "S"])[0, 0] == pytest.approx(posterior)
    assert line in to_plain_text(calculate_query(model, [2, "S"]))


def test_fractional_smoothing_gives_exact_product():
    third = F(1, 3)
    expected = (6 + third) / (15 + 2 * third) * (2 + third) / 7 * (3 + third) / 7
    model = nbgui.train("table", LI_HANG_PATH, smoothing="1/3")
    assert calculate_query(model, [2, "S"], compute_solution).products[0] == expected


def test_solution_matches_classifier_on_mixed_columns():
    model = nbgui.train("table", PENGUINS_PATH, model="textbook")
    query = {"island": "Dream", "bill_length_mm": 44, "body_mass_g": 3800}
    products, explanation = calculate_query(model, query, compute_solution).products.values(), model.explain(query)
    probabilities = explanation.probabilities
    assert [float(product / sum(products)) for product in products] == pytest.approx(list(probabilities.values()))
    assert explanation.log_odds == pytest.approx(math.log(explanation.confidence / probabilities[explanation.rival]))


@pytest.mark.parametrize("sample_variance", [False, True])
@pytest.mark.parametrize(
    "groups",
    [
        [[1.5, 1.5], [2.5, 4.5]],
        [[0.1, 0.1, 0.1], [7.0, 7.0], [2.5, 4.5, 9.0], [3.0]],
        [[1.5, 1.5], [1.5, 1.5, 1.5]],
        [[1.0, 2.5], [2.5, 4.0]],
    ],
)
def test_sum_of_squares_matches_numpy_and_is_omitted_for_constant_class(groups, sample_variance):
    table = {"x": np.concatenate(groups), "y": np.repeat(range(len(groups)), list(map(len, groups)))}
    model = nbgui.train("table", table, numeric="x", sample_variance=sample_variance)
    text = to_plain_text(calculate_query(model, {"x": 2}))
    for label, values in enumerate(groups):
        (line,) = (line for line in text.splitlines() if line.startswith(f"  x | y = {label}:"))
        if len(set(values)) > 1:
            assert f" = {np.var(values) * len(values):.5g}/" in line
        else:
            assert "Σ" not in line


def test_zero_count_is_reported():
    model = nbgui.train("table", {"f": ["a", "b"], "y": [0, 1]}, smoothing=0)
    assert "No row of class 1 has f = a, which rules that class out" in to_plain_text(calculate_query(model, ["a"]))


def parse_expected_losses(calculation):
    """Return the displayed expected loss of each class; class names must be integers."""
    matches = re.findall(r"R\(y = (\d+)\) = .* (\S+)$", to_plain_text(calculation), re.MULTILINE)
    return {int(name): float(loss) for name, loss in matches}


def test_weighted_model_shows_expected_losses():
    rows = np.random.default_rng(0).normal(size=(80, 2))
    model = nbgui.train("table", rows, (rows.sum(axis=1) > 0).astype(int), costs={(1, 0): 5})
    ((p_negative, p_positive),) = model.predict_proba([0.1, -0.2])
    losses = parse_expected_losses(calculate_query(model, [0.1, -0.2]))
    assert losses == pytest.approx({0: 5 * p_positive, 1: p_negative}, rel=1e-3)


def test_decision_minimizes_expected_loss():
    text = to_plain_text(calculate_query(nbgui.train("table", LI_HANG_PATH, costs={(1, -1): 2}), [2, "S"]))
    assert "R(Y = -1) = 2 · 15/43 = 30/43" in text
    assert "Y = 1, by the least expected loss" in text


@pytest.mark.parametrize(("column_count", "class_count", "shown_count"), [(45, 5, 3), (2, 35, 30)])
def test_expected_loss_includes_omitted_classes(column_count, class_count, shown_count):
    rows = np.random.default_rng(0).choice(["a", "b"], (10 * class_count, column_count)).tolist()
    labels, query = np.arange(len(rows)) % class_count, ["a"] * column_count
    (probabilities,) = nbgui.train("table", rows, labels, model="textbook").predict_proba(query)
    cheap_class = int(np.argsort(-probabilities, kind="stable")[-1])
    costs = {(actual, cheap_class): 0.01 for actual in range(class_count) if actual != cheap_class}
    model = nbgui.train("table", rows, labels, model="textbook", costs=costs)
    losses = parse_expected_losses(calculate_query(model, query))
    assert min(losses, key=losses.get) == cheap_class
    for decision, loss in losses.items():
        assert loss == pytest.approx((1 - probabilities[decision]) * (0.01 if decision == cheap_class else 1), rel=1e-3)
    text = to_plain_text(calculate_query(model, query))
    assert f"Only the {shown_count} most probable classes and the predicted one" in text
    assert f"for {class_count - shown_count - 1} other class" in text


def test_row_masks_match_estimate_counts():
    model = nbgui.train("table", PENGUINS_PATH, model="textbook")
    dataset = load_dataset("table", PENGUINS_PATH)
    estimates = calculate_query(model, {"island": "Dream", "sex": "male"}).estimate_labels
    assert len(estimates) == 9
    for estimate in estimates:
        numerator_mask, denominator_mask = compute_row_masks(estimate, model.classifier, dataset)
        assert (numerator_mask.sum(), denominator_mask.sum()) == (estimate.count, estimate.total)


def test_latex_escapes_user_text():
    model = nbgui.train("table", {"a_b & c": [r"\input{x}", "50%"], "y": ["<b>", "$"]})
    latex = to_latex(calculate_query(model, [r"\input{x}"]))
    for escaped in (
        r"a\_b \& c",
        r"\textbackslash{}input\{x\}",
        r"\textless{}b\textgreater{}",
        r"\text{\$}",
        r"\frac{2}{3}",
    ):
        assert escaped in latex
