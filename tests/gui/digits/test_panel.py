import numpy as np
from digit_samples import write_text
from driver import LEFT_BUTTON
from gui_samples import NUMBER_STROKES, PLUS_STROKES
from PySide6.QtCore import QPoint
from PySide6.QtGui import QImage
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QMessageBox
from samples import SEVEN_STROKES, ZERO_STROKES, format_csv, load_mnist, load_pixel_rows, render_photo

import nbgui
from nbgui.gui.common.widgets.banner import StatusLabel
from nbgui.pipeline.experiments import run_sweep
from nbgui.progress import ignore_progress

Reply = QMessageBox.StandardButton


def test_prediction_updates_during_a_stroke(driver):
    predictions = []
    driver.draw_strokes(
        [ZERO_STROKES[0] * 0.4 + 15], on_move=lambda: predictions.append(driver.wait_until() and driver.prediction_text)
    )
    assert all(predictions)
    assert driver.prediction_text == "0"
    assert driver.find_widget("digitTextbookAnswer").text() == "0"


def test_clear_removes_the_prediction_and_undo_restores_it(driver):
    driver.draw_strokes(ZERO_STROKES)
    driver.click_button("Clear")
    assert driver.prediction_text == ""
    driver.trigger_menu_action("Undo")
    assert driver.prediction_text == "0"


def test_drawing_is_not_centered_without_preprocessing(driver):
    driver.draw_strokes([ZERO_STROKES[0] * 0.3])
    driver.tab.panel.preprocess_action.trigger()
    binarized = driver.tab.panel.prediction_card.binarized_plot.content.tiles.reshape(28, 28)
    assert binarized[:12].any()
    assert not binarized[12:].any()


def test_number_is_one_symbol_without_preprocessing(driver):
    driver.draw_strokes(NUMBER_STROKES)
    driver.tab.panel.preprocess_action.trigger()
    assert len(driver.prediction_text) == 1


def test_clicking_a_probability_bar_selects_the_rival(driver):
    driver.draw_strokes(ZERO_STROKES)
    bars = driver.tab.panel.prediction_panel.probability_bars
    QTest.mouseClick(bars, LEFT_BUTTON, pos=QPoint(20, round(1.5 * bars.height() / 10)))
    assert driver.tab.panel.prediction_panel.waterfall_chart.content.rival == "1"


def test_evidence_map_and_pen_contributions_sum_to_the_log_odds(driver):
    driver.tab.controller.update_training_options({"extra_forms": True})
    driver.wait_until()
    driver.draw_strokes(SEVEN_STROKES)
    evidence, explanation = (
        driver.tab.panel.prediction_card.evidence_plot.content,
        driver.tab.controller.query_result.explanation,
    )
    assert np.isclose(evidence.tiles.sum() + evidence.dot_values.sum(), explanation.term_values.sum())
    steps = {step.name: step.value for step in driver.tab.panel.prediction_panel.waterfall_chart.steps}
    assert np.allclose([steps["edges"], steps["pen"]], [evidence.tiles.sum(), evidence.dot_values.sum()])


def test_user_example_survives_retraining_and_leaves_the_score_unchanged(driver):
    correct_count = driver.run.evaluation.correct
    driver.draw_strokes(SEVEN_STROKES)
    driver.tab.panel.add_user_example("4")
    driver.click_button("Train")
    assert (driver.prediction_text, driver.run.evaluation.correct) == ("4", correct_count)


def test_user_example_is_saved_with_the_model_and_can_be_removed(driver, tmp_path):
    driver.draw_strokes(SEVEN_STROKES)
    driver.tab.panel.add_user_example("4")
    driver.dialog_responses += [Reply.Cancel]
    driver.open_paths(tmp_path / "few.csv")
    assert driver.prediction_text == "4"
    driver.trigger_menu_action("Save the model…", tmp_path / "taught.nbgui")
    driver.open_paths(tmp_path / "few.csv")
    assert driver.prediction_text == "7"
    driver.open_paths(tmp_path / "taught.nbgui")
    assert driver.prediction_text == "4"
    driver.tab.panel.remove_last_user_example()
    assert driver.prediction_text == "7"


def test_user_example_added_during_loading_is_discarded_with_its_dataset(driver, write_file, tmp_path):
    driver.draw_strokes(SEVEN_STROKES)
    driver.workspace.open_path(
        write_file(format_csv(["ab"[row[0] % 2], *row[1:]] for row in load_pixel_rows(60)), "ab.csv")
    )
    driver.tab.panel.add_user_example("4")
    driver.dialog_responses += [Reply.Discard]
    driver.wait_until()
    assert driver.prediction_text in ("a", "b")
    driver.trigger_menu_action("Save the model…", tmp_path / "ab.nbgui")
    assert nbgui.load(tmp_path / "ab.nbgui").classes == ("a", "b")


def test_symbol_of_a_number_is_added_as_a_new_class(driver):
    correct_count = driver.run.evaluation.correct
    driver.draw_strokes(NUMBER_STROKES)
    driver.trigger_teach_action("Symbol 2 is a new class…", "O")
    assert (driver.prediction_text, driver.run.evaluation.correct) == ("7O", correct_count)
    for title in ("Styles", "Calculation", "Evaluate"):
        driver.select_view(title)
    driver.select_view("Heatmaps")
    driver.trigger_menu_action("Undo")
    assert (driver.prediction_text, len(driver.run.classifier.classes)) == ("70", 10)


def test_scores_and_sweeps_exclude_a_user_class_and_its_costs(driver):
    driver.draw_strokes(PLUS_STROKES)
    driver.trigger_teach_action("This is a new class…", "+")
    driver.tab.controller.set_costs((("+", 1, 4.0), (1, 7, 2.0)))
    class_combo = driver.select_view("Evaluate").tradeoff_panel.class_combo
    assert list(map(class_combo.itemText, range(class_combo.count()))) == list("0123456789")
    *_, point = run_sweep(driver.session.kind, driver.run, "rows", [400], ignore_progress)
    assert point.evaluation.total_cost == driver.run.evaluation.total_cost


def test_sign_and_decimal_mark_are_part_of_the_prediction(driver):
    driver.draw_strokes([stroke * 0.35 + [0, 9] for stroke in write_text("-7.0")])
    assert driver.prediction_text == "-7.0"


def test_unread_ink_is_outlined_and_named(driver):
    driver.draw_strokes([*NUMBER_STROKES, np.array([[12.0, 26], [16, 26]])])
    (box,) = driver.find_widget("digitCanvas").unread_boxes
    assert (driver.prediction_text, box.contains(14, 26)) == ("70", True)
    assert "unread ink" in driver.tab.panel.prediction_panel.notes_label.text()


def test_opened_photo_is_predicted_and_protected_from_overwriting(driver, tmp_path):
    render_photo(SEVEN_STROKES).save(path := tmp_path / "7.png")
    driver.open_paths(path)
    assert driver.prediction_text == "7"
    driver.trigger_menu_action("Save the model…", path)
    assert "would overwrite" in driver.banner_text


def test_pasted_photo_is_predicted(driver, tmp_path, qapp):
    render_photo(ZERO_STROKES).save(path := tmp_path / "0.png")
    qapp.clipboard().setImage(QImage(str(path)))
    driver.trigger_menu_action("Paste")
    assert driver.prediction_text == "0"


def test_pasting_from_an_empty_clipboard_shows_a_status_message(driver, qapp):
    qapp.clipboard().clear()
    driver.tab.panel.paste()
    assert "holds no picture" in driver.window.findChild(StatusLabel).text()


def test_clear_deselects_the_eraser(driver):
    driver.draw_strokes(ZERO_STROKES)
    driver.tab.panel.eraser_action.trigger()
    driver.click_button("Clear")
    driver.draw_strokes(SEVEN_STROKES)
    assert driver.prediction_text == "7"


def test_random_image_is_a_scored_row_with_its_actual_class(driver):
    driver.click_button("Random")
    images, labels = load_mnist(400)
    (row,) = np.flatnonzero((images == driver.tab.panel.drawing.image).all(axis=1))
    assert driver.prediction_text
    assert driver.tab.panel.prediction_panel.actual_class_label.text() == f"Actual class: {labels[row]}"
