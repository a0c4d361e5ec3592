"""Modal dialogs."""

from collections.abc import Iterable
from pathlib import Path

from PySide6.QtCore import QObject, Qt
from PySide6.QtWidgets import QFileDialog, QInputDialog, QMessageBox, QWidget

from nbgui.errors import InputError
from nbgui.gui.common.widgets.banner import show_error
from nbgui.gui.common.widgets.factories import open_app_settings
from nbgui.gui.common.widgets.grid import DataGrid
from nbgui.io.atomic_write import validate_output_path

DialogButton = QMessageBox.StandardButton


class ProtectedPaths(QObject):
    """Input paths that `parent` uses. `choose_output_path` rejects these paths and their descendants."""

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.paths: Iterable[Path] = ()


def choose_file(parent: QWidget, title: str, default_name: str = "", select_directory: bool = False) -> Path | None:
    """Prompt for a path to open or, given `default_name`, to save. Start in the directory of the last choice."""
    suffix = Path(default_name).suffix
    name_filter = f"{suffix[1:]} files (*{suffix})" if default_name else "All files (*)"
    dialog = QFileDialog(parent, title, str(open_app_settings().value("folder", "")), name_filter)
    if default_name:
        dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
        dialog.setDefaultSuffix(suffix)
        dialog.selectFile(default_name)
    else:
        dialog.setFileMode(QFileDialog.FileMode.Directory if select_directory else QFileDialog.FileMode.ExistingFile)
    path = Path(dialog.selectedFiles()[0]) if dialog.exec() else None
    dialog.deleteLater()
    if path:
        open_app_settings().setValue("folder", str(path.parent))
    return path


def choose_input_path(parent: QWidget, title: str, select_directory: bool = False) -> Path | None:
    return choose_file(parent, title, select_directory=select_directory)


def choose_output_path(
    parent: QWidget, title: str, default_name: str, replaceable_path: Path | None = None
) -> Path | None:
    """Prompt for the path of a save or export. Reject every `ProtectedPaths` entry except `replaceable_path`."""
    if (path := choose_file(parent, title, default_name)) is None:
        return None
    protected_paths = [file for group in parent.window().findChildren(ProtectedPaths) for file in group.paths]
    try:
        validate_output_path(path, [file for file in protected_paths if file != replaceable_path])
    except InputError as error:
        show_error(parent, error)
        return None
    return path


def ask_question(parent: QWidget, title: str, prompt: str, buttons: DialogButton) -> DialogButton:
    box = QMessageBox(QMessageBox.Icon.Question, title, prompt, buttons, parent)
    box.setTextFormat(Qt.TextFormat.PlainText)
    reply = DialogButton(box.exec())
    box.deleteLater()
    return reply


def ask_to_save(parent: QWidget, subject: str) -> DialogButton:
    return ask_question(
        parent, "Unsaved work", f"Save {subject} first?", DialogButton.Save | DialogButton.Discard | DialogButton.Cancel
    )


def ask_confirmation(parent: QWidget, title: str, prompt: str) -> bool:
    return ask_question(parent, title, prompt, DialogButton.Yes | DialogButton.Cancel) == DialogButton.Yes


def ask_text(parent: QWidget, title: str, prompt: str, default_text: str) -> str | None:
    text, is_accepted = QInputDialog.getText(parent, title, prompt, text=default_text)
    return text.strip() if is_accepted else None


def commit_pending_edits(parent: QWidget) -> None:
    """Commit the open cell editor of every grid under `parent`."""
    for grid in parent.findChildren(DataGrid):
        grid.commit_pending_edit()
