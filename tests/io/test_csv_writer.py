from nbgui.io.csv_writer import save_csv
from nbgui.io.sheet import Sheet


def test_export_escapes_formulas_but_not_numbers(tmp_path):
    save_csv(Sheet.from_columns(["=name"], [["=1+1", "@cmd", "-1", "+a", "-2.5e3", "中文"]]), tmp_path / "out.csv")
    expected = ["\ufeff'=name", "'=1+1", "'@cmd", "-1", "'+a", "-2.5e3", "中文"]
    assert (tmp_path / "out.csv").read_text("utf-8").split() == expected
