from sheet_helpers import make_workbook_bytes

from nbgui.kinds.registry import get_data_kind
from nbgui.persistence.project_file import SavedSource, SavedTab
from nbgui.pipeline.data_kind import ReadContext
from nbgui.pipeline.options import ReadOptions, TrainingOptions
from nbgui.session.loading import compute_checksum, restore_inputs


def test_project_without_a_worksheet_option_restores_the_first_worksheet(write_file):
    rows = [("size", "label"), *((index * 1.5, "ab"[index % 2]) for index in range(6))]
    path = write_file(make_workbook_bytes({"North": rows, "South": rows}), "regions.xlsx")
    source = SavedSource((path,), (compute_checksum(path),), ReadOptions(), "", None)
    tab = SavedTab("table", source, None, TrainingOptions(), (), (), None)
    inputs, warnings = restore_inputs(get_data_kind("table"), tab, ReadContext())
    assert (inputs.source.sheet.worksheet_name, warnings) == ("North", [])
