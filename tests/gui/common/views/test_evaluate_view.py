import pytest
from driver import LEFT_BUTTON, read_grid_cells
from PySide6.QtTest import QTest
from samples import format_csv, generate_spam_csv, load_pixel_rows


@pytest.fixture
def initial_kind():
    return "text"


@pytest.mark.parametrize("initial_kind", ["digits"])
def test_confusion_cell_lists_its_examples_and_back_button_returns(driver, write_file):
    driver.trigger_menu_action("Open test data…", write_file(format_csv(load_pixel_rows(500)[400:]), "test.csv"))
    view, evaluation = driver.select_view("Evaluate"), driver.run.evaluation
    assert (evaluation.test_rows, evaluation.held_out) == (100, False)
    QTest.mouseClick(
        view.confusion_plot.graphics_view.viewport(),
        LEFT_BUTTON,
        pos=driver.map_to_viewport(view.confusion_plot, 3.5, 3.5),
    )
    assert [row[:2] for row in read_grid_cells(view.examples_panel.grid)] == [["3", "3"]] * evaluation.confusion[3, 3]
    driver.click_cell(view.examples_panel.grid, 0, 0)
    assert driver.find_widget("digitAnswer").isVisible()
    assert driver.prediction_text == "3"
    driver.click_button("← Back to Evaluate")
    assert view.isVisible()


@pytest.mark.usefixtures("two_fold_validation")
def test_misclassification_under_costs_is_explained_as_it_was_scored(driver, write_file):
    tab = driver.open_paths(write_file(generate_spam_csv()))
    view, cost_model = driver.select_view("Evaluate"), tab.sidebar.cost_matrix_editor.model()
    cost_model.setData(cost_model.index(0, 1), "1e9")
    assert driver.run.evaluation.confusion[:, 1].sum() == 0
    _, _, confidence, text = read_grid_cells(view.examples_panel.grid)[0]
    driver.click_cell(view.examples_panel.grid, 0, 3)
    assert tab.panel.message_editor.toPlainText() == text
    assert tab.panel.prediction_panel.headline.confidence_label.text().split() == confidence.split()


@pytest.mark.usefixtures("two_fold_validation")
def test_dragging_the_operating_point_sets_the_costs_that_reach_it(driver, write_file):
    driver.open_paths(write_file(generate_spam_csv()))
    panel = driver.select_view("Evaluate").tradeoff_panel
    viewport, positive_index = panel.curve_plot.graphics_view.viewport(), panel.class_combo.currentIndex()
    assert [curve.name.split(",")[0] for curve in panel.curve_plot.content.curves[1:3]] == ["bag", "auto"]
    QTest.mousePress(viewport, LEFT_BUTTON, pos=driver.map_to_viewport(panel.curve_plot, 0.6, 1))
    preview_caption = panel.caption_label.text()
    assert not driver.run.classifier.costs
    QTest.mouseRelease(viewport, LEFT_BUTTON, pos=driver.map_to_viewport(panel.curve_plot, 0.6, 1))
    evaluation = driver.run.evaluation
    false_positive_count = evaluation.confusion[1 - positive_index, positive_index]
    assert false_positive_count / evaluation.support[1 - positive_index] == pytest.approx(0.6, abs=0.05)
    assert preview_caption.startswith(f"{false_positive_count} false alarms")
    assert panel.caption_label.text().startswith(preview_caption)
    driver.click_button("Equal costs")
    assert driver.run.classifier.loss_matrix is None
