"""Everything that the window displays for one prediction agrees, for every model."""

import numpy as np
import pytest
from samples import PENGUINS_PATH, format_csv, generate_texts

from nbgui.calculation.export import to_plain_text
from nbgui.formatting import format_percent
from nbgui.gui.common.widgets.waterfall_chart import StepRole
from nbgui.kinds.registry import KIND_NAMES

QUERY_COUNT = 8


def assert_displays_agree(driver):
    panel = driver.wait_until().panel.prediction_panel
    prediction, confidence = driver.prediction_text, panel.headline.confidence_label.text()
    probabilities = {str(name): value for name, value in panel.probability_bars.explanation.probabilities.items()}
    assert format_percent(probabilities[prediction]) == confidence

    chart, steps = panel.waterfall_chart.content, panel.waterfall_chart.steps
    total_index = [step.role for step in steps].index(StepRole.TOTAL)
    expected_log_odds = np.log(probabilities[prediction] / probabilities[str(chart.rival)])
    assert str(chart.prediction) == prediction
    assert sum(step.value for step in steps[:total_index]) == pytest.approx(expected_log_odds, abs=1e-3)
    assert format_percent(steps[-1].probability) == confidence

    last_line = to_plain_text(driver.tab.current_view.calculation_figure.content).strip().splitlines()[-1]
    assert last_line.split(",")[0].split(" = ")[-1].strip() == prediction
    assert confidence.split() == last_line.rstrip(".").split()[-2:]


@pytest.mark.usefixtures("two_fold_validation")
@pytest.mark.parametrize("initial_kind", KIND_NAMES)
def test_number_chart_and_calculation_agree_for_every_model(driver, write_file, initial_kind):
    rng, controller = np.random.default_rng(0), driver.tab.controller
    texts, labels = generate_texts(90)
    if initial_kind != "digits":
        text_path = write_file(format_csv([("label", "text"), *zip(labels, texts, strict=True)]))
        driver.open_paths(PENGUINS_PATH if initial_kind == "table" else text_path)
    driver.select_view("Calculation")
    dataset, classes = driver.run.dataset, driver.run.classifier.classes
    for model_name in driver.session.kind.models:
        controller.update_training_options({"model": model_name})
        driver.wait_until()
        for query_index in range(QUERY_COUNT):
            first_class, second_class = (classes[index] for index in rng.permutation(len(classes))[:2])
            controller.set_priors(((first_class, rng.uniform(0.01, 0.9)),) if query_index % 3 == 1 else ())
            controller.set_costs(((first_class, second_class, 20.0),) if query_index % 4 == 2 else ())
            row = int(rng.integers(len(dataset)))
            if query_index % 2:
                driver.tab.show_row_calculation(dataset, row)
            elif initial_kind == "digits":
                driver.click_button("Clear")
                driver.draw_strokes([rng.uniform([10, 4], [18, 24], (5, 2))])
            elif initial_kind == "text":
                driver.predict_message(" ".join(rng.choice(texts[row].split(), 2)))
            else:
                controller.submit_query({"bill_length_mm": f"{rng.uniform(38, 48):.1f}"})
            assert_displays_agree(driver)
