"""The main window: it hosts the workspace, and handles drops and closing."""

import re
from pathlib import Path

from PySide6.QtCore import QSize
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent, QGuiApplication
from PySide6.QtWidgets import QMainWindow

from nbgui.formatting import elide_middle
from nbgui.gui.common.widgets.factories import get_local_paths, make_container, make_vbox, open_app_settings
from nbgui.gui.menus import add_menus
from nbgui.gui.preferences import Preferences
from nbgui.gui.tab_spec import TabId
from nbgui.gui.workspace import Workspace

TEST_FILE_WORDS = {"test", "testing", "testset", "testdata"}


def is_test_file(path: Path) -> bool:
    """Return whether the name of `path` has a word of `TEST_FILE_WORDS`, or MNIST's "t10k". CamelCase is split."""
    words = re.findall("[a-zà-ÿ]+", re.sub("(?<=[a-z])(?=[A-Z])", " ", path.name).lower())
    return not TEST_FILE_WORDS.isdisjoint(words) or "t10k" in path.name


class MainWindow(QMainWindow):
    def __init__(self, path: Path | None = None) -> None:
        super().__init__()
        self._is_handling_close = self._is_close_confirmed = self._is_stopped = False
        self.setAcceptDrops(True)
        self.workspace = workspace = Workspace(self, Preferences(self))
        workspace.tabs.setMinimumSize(1000, 520)  # A banner or a long label must not push the window off the screen.
        workspace.state_changed.connect(self._update_title)
        self.setCentralWidget(make_container(layout := make_vbox((workspace.tabs, 1))))
        layout.insertWidget(0, workspace.banner)  # As the last child, it yields errors to the current tab's banner.
        add_menus(self, workspace)
        if not self.restoreGeometry(open_app_settings().value("geometry", b"")):  # type: ignore[arg-type]
            self.resize((self.screen().availableSize() - QSize(0, 30)).boundedTo(QSize(1500, 900)))
        if isinstance(app := QGuiApplication.instance(), QGuiApplication):
            app.commitDataRequest.connect(self._on_commit_data_requested)
        workspace.start(path)

    def _on_commit_data_requested(self) -> None:
        """Save for the session manager, which may end the process next. The logout can still be cancelled."""
        if not self._is_stopped:
            self.workspace.prepare_for_exit()

    def _update_title(self) -> None:
        source = self.workspace.current_tab.controller.session.source
        title = "nbgui (autosave is off)" if self.workspace.autosave.failure_cause else "nbgui"
        self.setWindowTitle(f"{elide_middle(source.name, 60)} — {title}" if source else title)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if get_local_paths(event.mimeData()) or event.mimeData().hasImage():
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        """Open the dropped files as one dataset. Among several, a file named like a test set is the test data."""
        paths, workspace = get_local_paths(event.mimeData()), self.workspace
        test_paths = [path for path in paths if len(paths) > 1 and is_test_file(path)]
        training_paths = [path for path in paths if path not in test_paths]
        test_path = test_paths[0] if test_paths else None
        if not paths:
            workspace.tabs.select_page(TabId.DIGITS).panel.load_image(event.mimeData().imageData())
        elif len(test_paths) > 1:
            workspace.current_tab.banner.show_message(
                "Only one of the files that you drop may have “test” in its name."
            )
        elif len(training_paths) == 1:
            workspace.open_path(training_paths[0], test_path)
        else:
            workspace.current_tab.data_loader.open_files(training_paths, test_path, keep_options=True)

    def closeEvent(self, event: QCloseEvent) -> None:
        """Ignore the event while saves are pending. `_on_close_confirmed` closes the window after them."""
        if not self._is_close_confirmed:
            self._is_handling_close = True
            try:
                self.workspace.confirm_close(self._on_close_confirmed)
            finally:
                self._is_handling_close = False
        event.setAccepted(self._is_close_confirmed)
        if self._is_close_confirmed:
            self.stop()

    def _on_close_confirmed(self) -> None:
        self._is_close_confirmed = True
        if not self._is_handling_close:  # `close` is not reentrant.
            self.close()

    def stop(self) -> None:
        """Shut down without a prompt. Unsaved changes are kept, unless the user discarded them on closing."""
        if not self._is_stopped:
            self._is_stopped = True
            open_app_settings().setValue("geometry", self.saveGeometry())
            self.workspace.stop(keep_unsaved_changes=not self._is_close_confirmed)
