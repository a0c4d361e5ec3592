import pytest

from nbgui.errors import InputError
from nbgui.kinds.registry import get_data_kind
from nbgui.persistence.project_file import Project, read_project, write_project
from nbgui.pipeline.data_kind import ReadContext
from nbgui.pipeline.options import ReadOptions
from nbgui.pipeline.training import TrainingInputs
from nbgui.progress import ignore_progress
from nbgui.session.loading import open_source, restore_inputs, to_saved_tab
from nbgui.session.row_saving import write_edited_rows
from nbgui.session.state import Session

KIND = get_data_kind("table")
CONTENT = 'Clients\r\n\r\nphone;city;label\r\n+44 20;" Orléans ";a\r\n+44 21; Köln ;b\r\n'.encode("cp1252")


@pytest.fixture
def source(write_file):
    return open_source(KIND, [write_file(CONTENT)], ReadContext(ReadOptions(encoding="cp1252")))


def test_restored_edits_are_saved_in_the_dialect_of_the_file(source, tmp_path):
    edited = source.with_rows(source.sheet.with_cells(1, 2, [["c"]]).with_cells(2, 0, [["7", "Bâle", "a"]]))
    write_project(tmp_path / "work.nbproj", Project("table", (to_saved_tab(Session(KIND, TrainingInputs(edited))),)))
    inputs, _ = restore_inputs(KIND, read_project(tmp_path / "work.nbproj").tabs[0], ReadContext())
    write_edited_rows(KIND, inputs.source, source.paths[0], True, ignore_progress)
    assert source.paths[0].read_bytes() == CONTENT.replace(b";b", b";c") + '7;"Bâle";a\r\n'.encode("cp1252")


def test_file_that_changed_on_disk_is_not_overwritten(source):
    source.paths[0].write_bytes(content := CONTENT + b"1;x;a\r\n")
    with pytest.raises(InputError, match="has changed"):
        write_edited_rows(KIND, source.with_rows(source.sheet[:1]), source.paths[0], True, ignore_progress)
    assert source.paths[0].read_bytes() == content


def test_copy_is_utf8_if_the_encoding_lacks_a_character(source, tmp_path):
    edited = source.with_rows(source.sheet.with_cells(0, 1, [["北京"]]))
    write_edited_rows(KIND, edited, tmp_path / "copy.csv", False, ignore_progress)
    assert "北京" in (tmp_path / "copy.csv").read_text("utf-8-sig")
