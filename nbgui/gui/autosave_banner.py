"""The banner above the tabs, which offers backups of unsaved work and reports that autosave is off."""

from datetime import datetime
from functools import partial
from pathlib import Path

from PySide6.QtCore import Signal

from nbgui.gui.autosave import Autosave
from nbgui.gui.common.widgets import dialogs
from nbgui.gui.common.widgets.banner import Banner


class AutosaveBanner(Banner):
    restore_requested = Signal(Path)

    def __init__(self, autosave: Autosave) -> None:
        super().__init__()
        self.setStyleSheet("#banner { margin: 8px 8px 0; }")
        self.autosave = autosave
        self._read_errors: dict[Path, str] = {}
        autosave.status_changed.connect(self.refresh_message)

    def refresh_message(self) -> None:
        """Show why autosave is off, or else offer the oldest backup, or else hide."""
        if cause := self.autosave.failure_cause:
            self.show_message(f"Autosave is off: {cause}. Use File ▸ Save project to keep this window's work.")
        elif backup_paths := self.autosave.list_backups():
            # An unreadable backup must not hide the readable ones.
            self._offer_backup(min(backup_paths, key=self._read_errors.__contains__), len(backup_paths))
        else:
            self.hide()

    def show_read_error(self, backup_path: Path, cause: str) -> None:
        self._read_errors[backup_path] = cause
        self.refresh_message()

    def _offer_backup(self, path: Path, backup_count: int) -> None:
        subject = f"Your work of {datetime.fromtimestamp(path.stat().st_mtime):%Y-%m-%d %H:%M}"
        if backup_count > 1:
            subject += f" (backup 1 of {backup_count})"
        actions = {"Try again": partial(self._request_restore, path), "Discard": partial(self._discard_backup, path)}
        if cause := self._read_errors.get(path):
            self.show_message(f"{subject} cannot be reopened: {cause}. It is kept in {path}.", actions)
        else:
            self.show_message(f"{subject} was not reopened, because nbgui was interrupted. It is kept.", actions)

    def _request_restore(self, path: Path) -> None:
        self.show()  # The offer stands until the restore is confirmed.
        self.restore_requested.emit(path)

    def _discard_backup(self, path: Path) -> None:
        if dialogs.ask_confirmation(self, "Discard the backup", "Delete this unsaved work permanently?"):
            self.autosave.delete_files(path, on_deleted=self.refresh_message)
        else:
            self.show()
