from samples import SEVEN_STROKES


def test_view_shows_the_styles_of_the_predicted_class(driver):
    view = driver.select_view("Styles")
    driver.draw_strokes(SEVEN_STROKES)
    assert view.class_combo.currentText() == "7"
    assert "best match" in view.caption_label.text()
