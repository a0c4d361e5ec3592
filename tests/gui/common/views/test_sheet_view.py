import pytest
from PySide6.QtWidgets import QPushButton
from samples import PENGUINS_PATH

pytestmark = pytest.mark.usefixtures("two_fold_validation")


@pytest.fixture
def initial_kind():
    return "table"


def test_ignored_column_is_not_a_feature(driver):
    driver.open_paths(PENGUINS_PATH).sheet_view.set_column_role("island", "ignored")
    driver.wait_until()
    assert "island" not in [column.name for column in driver.run.classifier.columns]


def test_row_menu_shows_the_calculation_of_the_selected_row(driver):
    tab = driver.open_paths(PENGUINS_PATH)
    driver.click_cell(tab.sheet_view.editor, 200, 1)
    menu = tab.sheet_view.action_buttons[0].menu()
    menu.aboutToShow.emit()
    menu.actions()[0].trigger()
    view = driver.select_view("Calculation")
    view.copy()
    assert driver.session.query["island"] == tab.sheet_view.editor.sheet.get_cell(200, 1) == "Biscoe"
    assert "island = Biscoe" in driver.clipboard_text
    (share_menu,) = (button.menu() for button in view.findChildren(QPushButton) if button.text() == "Share")
    share_menu.aboutToShow.emit()
    assert not any("Handout" in action.text() for action in share_menu.actions())
