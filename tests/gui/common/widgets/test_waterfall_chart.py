import math

import numpy as np
import pytest

from nbgui.gui.common.widgets.waterfall_chart import WaterfallChart, build_waterfall_steps
from nbgui.pipeline.explanation import Explanation


def make_explanation(prior, values, other_probability=0.0):
    probability = (1 - other_probability) / (1 + math.exp(-prior - sum(values)))
    probabilities = {"a": probability, "b": 1 - other_probability - probability, "c": other_probability}
    return Explanation(
        "a", probabilities, (), "b", prior, [f"x{index}" for index in range(len(values))], np.array(values)
    )


@pytest.mark.parametrize("initial_kind", ["table"])
def test_steps_of_a_textbook_exercise_are_the_log_ratios_of_its_fractions(driver):
    steps = {step.name: step.value for step in driver.tab.panel.prediction_panel.waterfall_chart.steps}
    expected_ratios = {"prior": 7 / 10, "X2": (4 / 9) / (2 / 12), "X1": (3 / 9) / (4 / 12), "log-odds": 28 / 15}
    assert steps == pytest.approx({name: math.log(ratio) for name, ratio in expected_ratios.items()})


def test_contributions_that_do_not_fit_share_one_step():
    steps = build_waterfall_steps(make_explanation(-1.0, [4.0, -2.0, 0.5, 0.25, 0.25]), 5)
    assert [(step.name, step.end) for step in steps] == [
        ("prior", -1),
        ("x0", 3),
        ("x1", 1),
        ("the other 3", 2),
        ("log-odds", 2),
    ]


def test_other_classes_lead_from_the_log_odds_to_the_confidence():
    *_, total, normalization = build_waterfall_steps(make_explanation(0.0, [math.log(3)], other_probability=0.2), 9)
    assert (total.probability, normalization.probability) == pytest.approx((0.75, 0.6))


@pytest.mark.parametrize("values", [[math.inf, -1.0], [math.inf, math.inf], [0.0], [], [700.0, -90.0]])
def test_extreme_log_odds_are_rendered_with_the_confidence(qapp, values):
    chart = WaterfallChart().set_content(make_explanation(0.0, values))
    expected = "100" if math.inf in values else "&gt;99.9" if sum(values) else "50.0"
    assert f">{expected}\u00a0%<" in chart.render_svg().decode()
