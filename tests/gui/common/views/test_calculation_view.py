import threading

import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from samples import WEATHER_CSV, ZERO_STROKES, load_mnist

from nbgui.assets import get_asset_path
from nbgui.calculation.export import to_latex
from nbgui.gui.common.widgets.step_through import StepThroughPanel
from nbgui.session.training import iter_training_stages

EXPECTED_FRAGMENTS = {
    "China or Japan (Manning et al.)": ["(6/14)^3 · 1/14 · 1/14 = 81/268912", "= 8/59049", "≈ 0.6898"],
    "Film reviews (Jurafsky and Martin)": ["= 3/49130", "= 4/121945", "≈ 0.6505", "never saw them: with"],
    "PlayTennis (Mitchell)": ["= 18/875", "= 1/189", "≈ 0.7954"],
    "Watermelons (Zhou Zhihua)": ["≈ 0.05238", "≈ 6.858e-5", "μ = 0.57375, σ = 0.12921", "/(8 − 1)"],
}


@pytest.fixture
def initial_kind():
    return "table"


def find_missing_fragments(driver, fragments):
    """Return those of `fragments` that are absent from the copied calculation."""
    driver.select_view("Calculation").copy()
    return [fragment for fragment in fragments if fragment not in driver.clipboard_text]


def type_rows(driver, csv_text):
    driver.type_keys("".join(line.replace(",", "\t") + "\r" for line in csv_text.splitlines()[1:]))


@pytest.mark.parametrize(
    ("title", "initial_kind"), list(zip(EXPECTED_FRAGMENTS, ["text"] * 2 + ["table"] * 2, strict=True))
)
def test_sample_reproduces_its_published_calculation(driver, title):
    driver.open_sample(title)
    assert find_missing_fragments(driver, EXPECTED_FRAGMENTS[title]) == []
    assert "From " in driver.tab.sidebar.data_summary_label.text()


def test_view_is_refreshed_when_a_job_ends_after_its_last_stage_was_shown(driver, monkeypatch):
    release, title, previous_run = threading.Event(), "PlayTennis (Mitchell)", driver.run

    def yield_last_stage_and_block(*arguments):
        yield list(iter_training_stages(*arguments))[-1]
        release.wait(60)

    monkeypatch.setattr("nbgui.gui.event_loop.IDLE_INTERVAL_MS", 10**6)
    monkeypatch.setattr("nbgui.gui.controller.iter_training_stages", yield_last_stage_and_block)
    driver.tab.commands.open_sample(title)
    driver.wait_until(lambda: driver.run is not previous_run)
    release.set()
    driver.wait_until()
    assert find_missing_fragments(driver, EXPECTED_FRAGMENTS[title]) == []


def test_typed_text_exercise_is_calculated_under_bag_and_bernoulli(driver):
    controls = driver.trigger_menu_action("New examples").sidebar.option_controls.controls
    type_rows(driver, get_asset_path("china.csv").read_text())
    driver.select_model("bag")
    controls["smooth_prior"].click()
    QTest.keyClicks(driver.find_widget("textInput"), "Chinese Chinese Chinese Tokyo Japan")
    assert find_missing_fragments(driver, ["= 81/268912"]) == []
    driver.select_model("bernoulli")
    assert find_missing_fragments(driver, ["P(no macao | c)", "= 81/15625", "= 16/729", "≈ 0.8089"]) == []


def test_typed_table_exercise_is_calculated(driver):
    panel = driver.trigger_menu_action("New table…", WEATHER_CSV.split()[0]).panel
    type_rows(driver, WEATHER_CSV)
    driver.set_smoothing("0")
    for name, value in {"temperature": "cool", "windy": "true"}.items():
        panel.query_fields.fields[name].selectAll()
        QTest.keyClicks(panel.query_fields.fields[name], value)
    assert find_missing_fragments(driver, ["= 18/875"]) == []


def test_calculation_follows_the_variance_option(driver):
    driver.open_sample("Watermelons (Zhou Zhihua)").sidebar.option_controls.controls["sample_variance"].click()
    assert find_missing_fragments(driver, ["≈ 0.04455", "≈ 4.366e-5"]) == []


def test_calculation_is_copied_as_latex(driver):
    driver.select_view("Calculation").copy(to_latex)
    assert r"\frac{28}{43}" in driver.clipboard_text


def test_copy_action_copies_the_calculation_with_an_unsmoothed_prior(driver):
    driver.select_view("Calculation")
    driver.tab.sidebar.option_controls.controls["smooth_prior"].click()
    driver.wait_until()
    driver.trigger_menu_action("Copy")
    assert "= 16/25" in driver.clipboard_text
    assert "Expected loss" not in driver.clipboard_text


@pytest.mark.parametrize("initial_kind", ["digits"])
def test_digit_calculation_of_the_textbook_model_counts_pixels(driver):
    driver.select_model("textbook")
    driver.draw_strokes(ZERO_STROKES)
    prior = f"P(y = 0) = ({(load_mnist(400)[1] == 0).sum()} + 1)/(400 + 10·1)"
    assert find_missing_fragments(driver, [prior, "the other 774 pixels"]) == []


@pytest.mark.parametrize("initial_kind", ["text"])
def test_word_estimate_highlights_the_rows_that_it_counts(driver):
    driver.open_sample("China or Japan (Manning et al.)")
    view, highlights = driver.select_view("Calculation"), []
    view.row_highlight_requested.connect(highlights.append)
    labels = view.calculation_figure.content.estimate_labels
    view.select_estimate(next(estimate for estimate, label in labels.items() if label == "P(tokyo | j)"))
    driver.wait_until()
    assert [mask.tolist() for mask in highlights[-1]] == [[False, False, False, True]] * 2


def test_clicking_a_fraction_marks_its_rows(driver):
    driver.click_estimate("P(X2 = S | Y = -1)")
    model = driver.tab.sheet_view.editor.model()
    headers = [model.headerData(row, Qt.Orientation.Vertical) for row in range(15)]
    assert [header for header in headers if not header.isdigit()] == ["● 1", "○ 2", "● 5", "● 6", "○ 7", "○ 15"]


def test_clicking_a_fraction_plots_its_smoothed_estimate(driver):
    plot = driver.select_view("Calculation").density_plot
    assert not plot.isVisible()
    driver.click_estimate("P(X2 = S | Y = -1)")
    driver.set_smoothing("1/2")
    assert plot.isVisible()
    assert f"smoothed {3.5 / 7.5:.3g}" in [curve.name for curve in plot.content.curves]


@pytest.mark.parametrize("initial_kind", ["digits"])
def test_digit_calculation_is_that_of_the_selected_model(driver):
    driver.draw_strokes(ZERO_STROKES)
    assert find_missing_fragments(driver, ["mixture of the styles", f"y = {driver.prediction_text}, by"]) == []


def open_step_through(driver):
    driver.select_view("Calculation")
    driver.click_button("Step through")
    return driver.window.findChild(StepThroughPanel)


def press_key(driver, key, count=1):
    for _ in range(count):
        QTest.keyClick(driver.window.focusWidget(), key)
    driver.wait_until()


def get_revealed_text(panel):
    return "".join(span.text for _, span in panel.figure.span_rects)


def test_step_through_covers_the_prediction_and_starts_with_no_line(driver):
    panel, label = open_step_through(driver), driver.find_widget("tableAnswer")
    covering_widget = driver.window.childAt(label.mapTo(driver.window, label.rect().center()))
    assert panel.parentWidget().isAncestorOf(covering_widget) or covering_widget is panel.parentWidget()
    assert get_revealed_text(panel) == ""


def test_each_key_press_reveals_one_line(driver):
    panel = open_step_through(driver)
    press_key(driver, Qt.Key.Key_Space, 3)
    assert "P(Y = -1)" in get_revealed_text(panel)
    assert "P(Y = 1)" not in get_revealed_text(panel)
    assert panel.caption_label.text() == "6 of 15 rows"


def test_decision_is_hidden_until_the_last_step(driver):
    panel = open_step_through(driver)
    press_key(driver, Qt.Key.Key_End)
    assert "greatest posterior" in get_revealed_text(panel)
    press_key(driver, Qt.Key.Key_Left)
    assert "greatest posterior" not in get_revealed_text(panel)


def test_closing_step_through_during_its_job_leaves_the_view_usable(driver):
    panel = open_step_through(driver)
    QTest.keyClick(panel, Qt.Key.Key_Space)
    panel.parentWidget().close_overlay()
    driver.wait_until()
    assert driver.window.findChild(StepThroughPanel) is None
    assert find_missing_fragments(driver, ["28/43"]) == []


def type_answer(driver, text):
    view = driver.select_view("Calculation")
    driver.click_button("Match my answer")
    driver.type_keys(text + "\r")
    return view.match_panel


def test_applying_a_match_gives_the_typed_number(driver):
    panel = type_answer(driver, "16/25")
    driver.click_button("Apply")
    assert find_missing_fragments(driver, ["= 16/25"]) == []
    assert [match.changes for match in panel.matches] == [{}]


def test_invalid_answer_is_reported_in_the_panel(driver):
    assert "not a number" in type_answer(driver, "many").message
    assert driver.banner_text == ""
