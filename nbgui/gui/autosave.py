"""Periodic saving of the workspace, which the next launch restores."""

import os
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime
from functools import partial
from pathlib import Path

from PySide6.QtCore import QLockFile, QObject, QTimer, Signal

from nbgui.errors import InputError
from nbgui.gui.common.widgets.factories import open_app_settings
from nbgui.gui.jobs import Callback, JobKey, JobRunner
from nbgui.persistence.project_file import SUFFIX, Project, write_project
from nbgui.progress import Progress

AUTOSAVE_INTERVAL_MS = 2000
PRIVATE_DIRECTORY_MODE, PRIVATE_FILE_MODE = 0o700, 0o600
BACKUP_PREFIX = "crashed"


def get_autosave_path() -> Path:
    return Path(open_app_settings().fileName()).parent / "session" / f"last{SUFFIX}"


class Autosave(QObject):
    """The files of the session directory.

    Only the window that holds the lock file writes `path`, so a second window never overwrites the first one's state.
    State that cannot stay in `path` goes to a backup file with a unique name, which only the user's choice removes.
    """

    status_changed = Signal()  # `failure_cause` has changed.

    def __init__(self, parent: QObject, build_project: Callable[[], Project]) -> None:
        super().__init__(parent)
        self.build_project = build_project
        self.path = get_autosave_path()
        directory = self.path.parent
        self._new_backup_path = directory / f"{BACKUP_PREFIX}-{datetime.now():%Y%m%d-%H%M%S-%f}{SUFFIX}"
        self._restore_marker_path = directory / "restoring"
        with suppress(OSError):
            directory.mkdir(PRIVATE_DIRECTORY_MODE, parents=True, exist_ok=True)
        self._lock = QLockFile(str(directory / "lock"))
        self._lock.setStaleLockTime(0)  # A lock never expires by age.
        # Qt cannot tell from an empty file, or from another host's, whether the owner lives. But a live owner also
        # holds an operating system lock on the file, and that makes the removal fail.
        self.has_lock = self._lock.tryLock(0) or (self._lock.removeStaleLockFile() and self._lock.tryLock(0))
        self.failure_cause = ""  # why changes are not being saved, or empty if they are
        if not self.has_lock:
            is_held = self._lock.error() == QLockFile.LockError.LockFailedError and os.access(directory, os.W_OK)
            self.failure_cause = "another nbgui window is open" if is_held else f"{directory} is not writable"
        self._jobs = JobRunner(self)
        self._timer = QTimer(self, singleShot=True, interval=AUTOSAVE_INTERVAL_MS)
        self._timer.timeout.connect(self._on_timeout)

    @property
    def is_save_scheduled(self) -> bool:
        return self._timer.isActive()

    @property
    def was_restore_interrupted(self) -> bool:
        """At startup, whether the last process died while it restored `path`."""
        return self.has_lock and self._restore_marker_path.exists() and self.path.exists()

    def list_backups(self) -> list[Path]:
        """Return the backup files, oldest first. They belong to the window that holds the lock."""
        paths = self.path.parent.glob(f"{BACKUP_PREFIX}*{SUFFIX}") if self.has_lock else ()
        return sorted(paths, key=lambda path: path.stem)

    def move_to_backup(self) -> Path:
        """Move `path` aside, so that this window does not overwrite it, and return its new path."""
        self.path.replace(self._new_backup_path)
        self.set_restore_marker(False)
        return self._new_backup_path

    def restore_backup_file(self, backup_path: Path, on_restored: Callback) -> None:
        """Make `backup_path` the autosave again. The rename is atomic, so its state is on disk at every moment."""
        self._enqueue_file_operation(lambda: backup_path.replace(self.path))
        self._jobs.call_after(on_restored, JobKey.SAVE)

    def delete_files(self, *paths: Path, on_deleted: Callback = tuple) -> None:
        for path in paths:
            self._enqueue_file_operation(partial(path.unlink, missing_ok=True))
        self._jobs.call_after(on_deleted, JobKey.SAVE)

    def _enqueue_file_operation(self, operation: Callback) -> None:
        """Run `operation` in the save queue, so that a running write cannot undo it."""

        def run_operation(_: Progress) -> None:
            with suppress(OSError):  # A backup that remains is offered again.
                operation()

        if self.has_lock:
            self._jobs.enqueue_save(run_operation, lambda _: None)

    def set_restore_marker(self, is_restoring: bool) -> None:
        with suppress(OSError):
            if self.has_lock and is_restoring:
                self._restore_marker_path.touch(PRIVATE_FILE_MODE)
            elif self.has_lock:
                self._restore_marker_path.unlink(missing_ok=True)

    def schedule_save(self) -> None:
        if self.has_lock and not self.is_save_scheduled:
            self._timer.start()

    def _on_timeout(self) -> None:
        if self._jobs.is_busy:  # On a slow disk, queued snapshots would accumulate.
            self._timer.start()
        else:
            self._save_snapshot()

    def _save_snapshot(self) -> None:
        def on_finished(error: InputError | None) -> None:
            cause = f"{error.source} {error.cause}" if error else ""
            if self.has_lock and cause != self.failure_cause:
                self.failure_cause = cause
                self.status_changed.emit()

        self._timer.stop()
        path, project = self.path if self.has_lock else self._new_backup_path, self.build_project()
        self._jobs.enqueue_save(lambda _: write_project(path, project, PRIVATE_FILE_MODE), on_finished, on_finished)

    def flush_changes(self, on_flushed: Callback) -> None:
        """Call `on_flushed` once every change has had its write attempt, including changes made during the writes."""
        if self._jobs.is_busy:
            self._jobs.call_after(lambda: self.flush_changes(on_flushed), JobKey.SAVE)
        elif self.is_save_scheduled:
            self._save_snapshot()
            self.flush_changes(on_flushed)
        else:
            on_flushed()

    def save_and_wait(self, has_unsaved_changes: bool) -> None:
        """Prepare for an exit that is no crash, and block until the state is on disk.

        Without the lock, write a backup if `has_unsaved_changes`.
        """
        if self.is_save_scheduled or (self.failure_cause and has_unsaved_changes):
            self._save_snapshot()
        self._jobs.stop()
        self.set_restore_marker(False)

    def release_lock(self) -> None:
        self._timer.stop()
        self._lock.unlock()
        self.has_lock = False
