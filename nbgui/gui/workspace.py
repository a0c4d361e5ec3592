"""The three tabs as one document: routing of files, projects, and restoring the autosave."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget

from nbgui.assets import is_asset
from nbgui.errors import InputError
from nbgui.formatting import format_list, to_single_line
from nbgui.gui.autosave import Autosave
from nbgui.gui.autosave_banner import AutosaveBanner
from nbgui.gui.common.widgets import dialogs
from nbgui.gui.common.widgets.banner import ErrorReport, StatusLabel, show_status_message
from nbgui.gui.common.widgets.lazy_tabs import LazyTabWidget
from nbgui.gui.jobs import Callback, JobKey, JobRunner
from nbgui.gui.preferences import Preferences
from nbgui.gui.tab import Mode, Tab
from nbgui.gui.tab_spec import TabId, get_tab_spec
from nbgui.io.format_detection import FileFormat, detect_format
from nbgui.kinds.registry import KIND_NAMES, get_data_kind
from nbgui.persistence.project_file import SUFFIX, Project, SavedTab, read_project, write_project


def _has_user_data(tab: SavedTab) -> bool:
    has_unsaved_values = tab.page_table is not None and tab.page_table.has_unsaved_changes
    return bool(tab.user_examples) or tab.source.is_edited or has_unsaved_values


def _mark_tab_saved(tab: SavedTab) -> SavedTab:
    page_table = tab.page_table and replace(tab.page_table, has_unsaved_changes=False)
    return replace(tab, page_table=page_table, is_saved_in_project=True)


def _find_kind_with_source(project: Project, path: Path) -> str | None:
    """Return the kind of the tab whose training data was opened from `path`, preferring the active tab."""
    kind_names = [tab.kind for tab in project.tabs if tab.source.paths[:1] in ((path.absolute(),), (path.resolve(),))]
    return project.active_kind if project.active_kind in kind_names else next(iter(kind_names), None)


class Workspace(QObject):
    state_changed = Signal()

    def __init__(self, window: QWidget, preferences: Preferences) -> None:
        super().__init__(window)
        self.window, self.preferences = window, preferences
        self.jobs = JobRunner(self)
        self.jobs.job_failed.connect(self._show_error)
        self.tabs = LazyTabWidget("pages", {tab_id: partial(self._build_tab, tab_id.kind_name) for tab_id in TabId})
        self.tabs.setCornerWidget(StatusLabel())
        self.tabs.page_shown.connect(self._on_tab_shown)
        self.autosave = Autosave(self, self.build_project)
        self.autosave.status_changed.connect(self.state_changed)
        self.banner = AutosaveBanner(self.autosave)
        self.banner.restore_requested.connect(self._restore_backup)
        self.project_path: Path | None = None
        self.files_in_use = dialogs.ProtectedPaths(self)
        self._pending_tabs: dict[str, SavedTab] = {}  # by kind name; each is restored when it is first shown
        self._pending_tab_files = dialogs.ProtectedPaths(self)
        self._restoring_tabs: set[Tab] = set()
        self._initialized_tabs: set[Tab] = set()
        self._is_ready = False

    @property
    def current_tab(self) -> Tab:
        return self.tabs.current_page

    def _build_tab(self, kind_name: str) -> Tab:
        tab = Tab(get_data_kind(kind_name), get_tab_spec(kind_name))
        controller = tab.controller
        tab.commands.open_requested.connect(self.open_path)
        tab.commands.project_save_requested.connect(partial(self.save_project, tab))
        tab.reroute_requested.connect(self._open_in_matching_tab)
        tab.data_loader.data_opened.connect(partial(self.preferences.add_recent_file, kind_name))
        controller.jobs.active_jobs_changed.connect(partial(self._on_active_jobs_changed, tab))
        controller.session_changed.connect(self.state_changed)
        for signal in (controller.session_changed, controller.query_result_changed):
            signal.connect(self._schedule_autosave)
        self.preferences.style_changed.connect(tab.refresh_style)
        self.preferences.sidebar_toggled.connect(tab.sidebar.setHidden)
        if self.preferences.is_sidebar_hidden:
            tab.sidebar.hide()
        return tab

    def _show_error(self, error: InputError) -> None:
        self.current_tab.show_error(ErrorReport(error))

    def _schedule_autosave(self) -> None:
        if self._is_ready:
            self.autosave.schedule_save()

    # Startup.

    def start(self, path: Path | None) -> None:
        """Restore the autosave, then open `path` unless a restored tab already holds it.

        The autosave is read on a worker, so the first paint is immediate.
        """
        autosave = self.autosave

        def finish_startup(project: Project | None) -> None:
            self._is_ready = True
            self._pending_tabs = {tab.kind: tab for tab in project.tabs} if project else {}
            kind_name = project and (_find_kind_with_source(project, path) if path else project.active_kind)
            if kind_name in KIND_NAMES:
                self.tabs.select_page(TabId.from_kind_name(str(kind_name)))
            elif path:
                self.open_path(path, allow_reroute=True)
            self._on_tab_shown()
            self.banner.refresh_message()

        def on_error(error: InputError) -> None:
            self.banner.show_read_error(autosave.move_to_backup(), error.cause)
            finish_startup(None)

        if autosave.was_restore_interrupted:  # Restoring it automatically could crash every launch.
            autosave.move_to_backup()
        if autosave.has_lock and autosave.path.exists():
            autosave.set_restore_marker(True)
            self.jobs.start_job(JobKey.OPEN_PROJECT, lambda _: read_project(autosave.path), finish_startup, on_error)
        else:
            finish_startup(None)

    def _on_tab_shown(self) -> None:
        if self._is_ready:
            self._initialize_tab(self.current_tab)
            self._schedule_autosave()
        if not self.tabs.tabBar().hasFocus():
            self.current_tab.setFocus()
        self.state_changed.emit()

    def _initialize_tab(self, tab: Tab) -> None:
        """Restore `tab` from the project, or else open its first sample unless a file is being opened."""
        controller = tab.controller
        if saved_tab := self._pending_tabs.pop(controller.kind.name, None):
            self._initialized_tabs.add(tab)
            # The fallback after a crash is a bundled sample, so restoring an unedited one needs no marker.
            if _has_user_data(saved_tab) or not all(map(is_asset, saved_tab.paths)):
                self._restoring_tabs.add(tab)
                self.autosave.set_restore_marker(True)
            tab.data_loader.restore_tab(saved_tab)
        elif tab not in self._initialized_tabs and not controller.jobs.is_running(JobKey.OPEN_DATA):
            self._initialized_tabs.add(tab)
            if controller.session.inputs is None:
                tab.commands.train()
        if not self._restoring_tabs:
            self.autosave.set_restore_marker(False)
        self._pending_tab_files.paths = [path for pending in self._pending_tabs.values() for path in pending.paths]

    def _on_active_jobs_changed(self, tab: Tab) -> None:
        if tab.controller.jobs.is_busy or not self._is_ready:
            return
        if tab in self._restoring_tabs:
            self._restoring_tabs.remove(tab)
            self.autosave.set_restore_marker(bool(self._restoring_tabs))
        if tab not in self._initialized_tabs and tab is self.current_tab:  # Its first file failed to open.
            self._initialize_tab(tab)

    # Opening.

    def open_path(self, path: Path, test_path: Path | None = None, allow_reroute: bool = False) -> None:
        """Open data in the current tab or, with `allow_reroute`, in the tab of its kind. Models are always rerouted."""
        try:
            file_format = detect_format(path)
        except InputError as error:
            self._show_error(error)
            return
        is_digits_target = allow_reroute or self.tabs.current_key == TabId.DIGITS
        if file_format == FileFormat.PROJECT:
            self.open_project(path)
        elif file_format == FileFormat.IMAGE or (file_format == FileFormat.PDF and is_digits_target):
            self.tabs.select_page(TabId.DIGITS).mode_tabs.select_page(Mode.PREDICT)
            self.current_tab.panel.load_image(path)
        else:
            self._open_in_tab(self.current_tab, path, test_path, allow_reroute or file_format == FileFormat.MODEL)

    def _open_in_tab(self, tab: Tab, path: Path, test_path: Path | None, allow_reroute: bool) -> None:
        if tab.controller.kind.name in self._pending_tabs:
            self._initialize_tab(tab)
        on_kind_mismatch = self._open_in_matching_tab if allow_reroute else None
        tab.data_loader.open_files([path], test_path, on_kind_mismatch=on_kind_mismatch, keep_options=True)

    def _open_in_matching_tab(self, error: InputError) -> None:
        tab_id = TabId.from_kind_name(str(error.kind))
        self._open_in_tab(self.tabs.get_page(tab_id), Path(error.source), None, allow_reroute=False)
        self.tabs.select_page(tab_id)

    # Projects.

    def build_project(self) -> Project:
        built_tabs = (tab.controller.saved_tab for tab in self.tabs.built_pages.values())
        saved_tabs = {saved_tab.kind: saved_tab for saved_tab in built_tabs if saved_tab} | self._pending_tabs
        return Project(self.tabs.current_key.kind_name, tuple(saved_tabs.values()))

    def confirm_discard(self, on_confirmed: Callback) -> None:
        """Prompt for each tab's unsaved changes, pending tabs included. Call `on_confirmed` if none is declined."""
        for kind_name, saved_tab in list(self._pending_tabs.items()):
            if _has_user_data(saved_tab) and not saved_tab.is_saved_in_project:
                self.tabs.select_page(TabId.from_kind_name(kind_name))
        confirm_tabs = partial(self._confirm_next_tab, {}, on_confirmed)
        if digits_tab := self.tabs.built_pages.get(TabId.DIGITS):
            digits_tab.panel.confirm_discard(confirm_tabs)
        else:
            confirm_tabs()

    def _confirm_next_tab(self, confirmed_states: Mapping[TabId, object], on_confirmed: Callback) -> None:
        """Scan all tabs again after each wait or prompt, since the user can edit any of them meanwhile."""

        def on_tab_confirmed(tab_id: TabId) -> None:
            edit_state = self.tabs.get_page(tab_id).controller.edit_state
            self._confirm_next_tab({**confirmed_states, tab_id: edit_state}, on_confirmed)

        for tab_id, tab in self.tabs.built_pages.items():
            controller = tab.controller
            if controller.jobs.is_running(*controller.persistence_job_keys):
                controller.call_after_persistence(partial(self._confirm_next_tab, confirmed_states, on_confirmed))
                return
            if controller.has_unsaved_changes and confirmed_states.get(tab_id) != controller.edit_state:
                self.tabs.select_page(tab_id).commands.confirm_discard(partial(on_tab_confirmed, tab_id))
                return
        on_confirmed()

    def open_project(self, path: Path) -> None:
        def apply_project(project: Project) -> None:
            tabs = tuple(map(_mark_tab_saved, project.tabs))
            self._replace_tabs(replace(project, tabs=tabs))
            self.project_path, self.files_in_use.paths = path, [path]
            self.preferences.add_recent_file(self.tabs.current_key.kind_name, path)

        def on_success(project: Project) -> None:
            external_paths = project.find_external_paths(path.parent)
            path_list = "\n".join(map(to_single_line, external_paths))
            prompt = f"This project reads files outside its own folder:\n\n{path_list}\n\nOpen them?"
            if not external_paths or dialogs.ask_confirmation(self.window, "Open the project", prompt):
                self.confirm_discard(partial(apply_project, project))

        self.jobs.start_job(JobKey.OPEN_PROJECT, lambda _: read_project(path), on_success)

    def _restore_backup(self, path: Path) -> None:
        """Replace all tabs. A backup may name any path without confirmation, and its changes count as unsaved."""

        def apply_project(project: Project) -> None:
            self._replace_tabs(project)
            self.autosave.restore_backup_file(path, self.banner.refresh_message)

        self.jobs.start_job(
            JobKey.OPEN_PROJECT,
            lambda _: read_project(path),
            lambda project: self.confirm_discard(partial(apply_project, project)),
            lambda error: self.banner.show_read_error(path, error.cause),
        )

    def _replace_tabs(self, project: Project) -> None:
        self._is_ready = False
        for tab in self.tabs.built_pages.values():
            tab.banner.hide()
            tab.controller.clear_session()
        self._pending_tabs = {tab.kind: tab for tab in project.tabs if tab.kind in KIND_NAMES}
        self._initialized_tabs.clear()
        self._restoring_tabs.clear()
        self.project_path, self.files_in_use.paths = None, []
        is_known_kind = project.active_kind in KIND_NAMES
        self.tabs.select_page(TabId.from_kind_name(project.active_kind) if is_known_kind else TabId.DIGITS)
        self._is_ready = True
        self._on_tab_shown()

    def save_project(self, requesting_tab: Tab | None = None, path: Path | None = None) -> None:
        """Save all tabs to `path`, or prompt for one. The save queue is that of `requesting_tab` or the current tab."""
        dialogs.commit_pending_edits(self.window)
        default_name = self.project_path.name if self.project_path else f"project{SUFFIX}"
        path = path or dialogs.choose_output_path(self.window, "Save the project", default_name, self.project_path)
        if not path:
            return
        project = self.build_project()
        sessions = {tab: tab.controller.session for tab in self.tabs.built_pages.values()}

        def on_saved(_: None) -> None:
            self.project_path, self.files_in_use.paths = path, [path]
            for tab, session in sessions.items():
                tab.controller.mark_saved(session.source.rows if session.source else None, session.user_examples)
                tab.controller.mark_page_table_saved(session.page_table)
            external_names = [file.name for file in project.find_external_paths(path.parent)]
            suffix = f", which also needs {format_list(external_names)}" if external_names else ""
            show_status_message(self.window, f"Saved {path.name}{suffix}")

        jobs = (requesting_tab or self.current_tab).controller.jobs
        jobs.enqueue_save(lambda _: write_project(path, project), on_saved)

    def reset_workspace(self) -> None:
        def clear_state() -> None:
            self.preferences.clear_recent_files()
            self._replace_tabs(Project(TabId.DIGITS.kind_name, ()))
            self.autosave.delete_files(self.autosave.path, *backup_paths, on_deleted=self.banner.refresh_message)

        backup_paths = self.autosave.list_backups()
        prompt = "This also deletes the work that was kept when nbgui was interrupted. Continue?"
        if not backup_paths or dialogs.ask_confirmation(self.window, "Start afresh", prompt):
            self.confirm_discard(clear_state)

    # Shutdown.

    def confirm_close(self, on_confirmed: Callback) -> None:
        """Call `on_confirmed` after all requested saves. Prompt only if autosave cannot keep the changes."""

        def on_flushed() -> None:
            if self.autosave.failure_cause:
                self.confirm_discard(on_confirmed)
            else:
                on_confirmed()

        dialogs.commit_pending_edits(self.window)
        for tab in self.tabs.built_pages.values():
            jobs = tab.controller.jobs
            # A save can be a continuation of training or of batch prediction.
            if jobs.is_running(*(keys := {JobKey.SAVE, *jobs.awaited_keys})):
                jobs.call_after(partial(self.confirm_close, on_confirmed), *keys)
                return
        self.autosave.flush_changes(on_flushed)

    def prepare_for_exit(self, keep_unsaved_changes: bool = True) -> None:
        """Write the state to disk without a prompt. This blocks."""
        dialogs.commit_pending_edits(self.window)
        controllers = (tab.controller for tab in self.tabs.built_pages.values())
        has_unsaved_changes = any(
            each.has_unsaved_changes or each.session.has_unsaved_page_values for each in controllers
        )
        self.autosave.save_and_wait(keep_unsaved_changes and has_unsaved_changes)

    def stop(self, keep_unsaved_changes: bool) -> None:
        dialogs.commit_pending_edits(self.window)
        self._is_ready = False
        self.jobs.stop()
        for tab in self.tabs.built_pages.values():
            tab.controller.stop()
        self.prepare_for_exit(keep_unsaved_changes)
        self.autosave.release_lock()
