import pytest
from driver import LEFT_BUTTON, read_grid_cells
from PySide6.QtTest import QTest
from samples import PENGUINS_PATH, fit_model, format_csv

pytestmark = pytest.mark.usefixtures("two_fold_validation")


@pytest.fixture
def initial_kind():
    return "table"


def open_columns_view(driver, path):
    driver.open_paths(path)
    return driver.select_view("Columns")


def test_small_textbook_table_shows_its_conditional_tables(driver):
    figure = driver.select_view("Columns").conditional_tables_figure
    assert figure.isVisible()
    assert [section.title for section in figure.content.sections] == ["P(Y)", "P(X1 | Y)", "P(X2 | Y)"]


def test_clicking_a_ranked_column_shows_its_effect(driver):
    view = open_columns_view(driver, PENGUINS_PATH)
    assert (driver.run.classifier.model_name, driver.run.reference_run.classifier.model_name) == ("auto", "textbook")
    names = view.importance_plot.content.names
    assert view.effect_plot.content.x_label == names[0] == "bill_length_mm"
    position = driver.map_to_viewport(view.importance_plot, 0.1, names.index("island") + 0.5)
    QTest.mouseClick(view.importance_plot.graphics_view.viewport(), LEFT_BUTTON, pos=position)
    driver.wait_until()
    assert ("rows of Gentoo", 124, "Biscoe") in list(view.effect_plot.get_csv_rows())


def test_clicking_a_dependent_pair_shows_its_decision_surface(driver):
    view = open_columns_view(driver, PENGUINS_PATH)
    driver.select_combo_item(view.mode_combo, "Dependence")
    rows, plot = read_grid_cells(view.dependence_grid), view.decision_surface_plot
    assert sum(row[3] == "joined" for row in rows) == len(driver.run.classifier.interaction_pairs)
    driver.click_cell(view.dependence_grid, 0, 0)
    driver.wait_until()
    assert plot.isVisible()
    assert [plot.content.x_label, plot.content.y_label] == rows[0][:2]
    assert {name for name, *_ in plot.get_csv_rows()} == {"curve", "Adelie", "Chinstrap", "Gentoo"}


def test_constant_empty_date_and_many_valued_columns_are_plotted(driver, write_file):
    header = ("<b>same</b>", "empty", "day", "kind", "y")
    rows = [(1.5, "", f"2024-03-{row % 28 + 1:02}", f"k{row % 20}", f"c{row % 9}") for row in range(2100)]
    view = open_columns_view(driver, write_file(format_csv([header, *rows])))
    for column_name in header[:4]:
        driver.select_combo_item(view.mode_combo, "One column")
        driver.select_combo_item(view.first_column_combo, column_name)
        assert column_name in (view.effect_plot.content.x_label, view.effect_plot.content.y_label)
        driver.select_combo_item(view.mode_combo, "Two columns")
        assert view.decision_surface_plot.content.x_label == column_name
        assert len(view.decision_surface_plot.render_png()) > 1000


def test_saved_model_shows_the_empty_state(driver, tmp_path):
    fit_model("table", PENGUINS_PATH).save(tmp_path / "penguins.nbgui")
    view = open_columns_view(driver, tmp_path / "penguins.nbgui")
    assert view.empty_label.isVisible()
    assert not view.effect_plot.isVisible()
