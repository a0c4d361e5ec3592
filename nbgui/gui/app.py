"""Application startup, and the handling of termination signals, uncaught exceptions and fatal Qt errors."""

import gc
import os
import signal
import sys
import traceback
from pathlib import Path

from PySide6.QtCore import QCoreApplication, Qt, QTimer, QtMsgType, qInstallMessageHandler
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QApplication, QMessageBox

from nbgui.assets import get_asset_path
from nbgui.gui.main_window import MainWindow
from nbgui.process import GarbageCollector

GC_INTERVAL_MS = 250
ERROR_DIALOG_NAME = "fault"


def report_unhandled_exception(_: object, error: BaseException, __: object) -> None:
    """Print the traceback of `error` and show it in a dialog. The signature is that of `sys.excepthook`."""
    details = "".join(traceback.format_exception(error))
    print(details, file=sys.stderr)
    widgets = QApplication.topLevelWidgets()
    # An exception in a paint event would otherwise open a dialog for every frame.
    if any(widget.objectName() == ERROR_DIALOG_NAME and widget.isVisible() for widget in widgets):
        return
    window = next((widget for widget in widgets if isinstance(widget, MainWindow)), None)
    text = "Something went wrong inside nbgui. Your data is untouched, and you can carry on."
    dialog = QMessageBox(QMessageBox.Icon.Critical, "Unexpected error", text, QMessageBox.StandardButton.Close, window)
    dialog.setObjectName(ERROR_DIALOG_NAME)
    dialog.setDetailedText(details)
    copy_button = dialog.addButton("Copy details", QMessageBox.ButtonRole.ActionRole)
    copy_button.clicked.connect(lambda: QApplication.clipboard().setText(details))
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    dialog.open()


def _start_garbage_collector(app: QCoreApplication) -> None:
    # No window or dataset exists yet, and traversing the startup imports would delay the launch by two frames.
    gc.freeze()
    collector = GarbageCollector()
    active = Qt.ApplicationState.ApplicationActive
    timer = QTimer(app, interval=GC_INTERVAL_MS)
    timer.timeout.connect(lambda: collector.collect_garbage(is_in_background=QApplication.applicationState() != active))
    timer.start()


def _install_signal_handlers(app: QCoreApplication) -> None:
    """End the event loop, and that of any modal dialog, on SIGINT, SIGTERM or SIGHUP.

    Python runs a handler only between bytecodes, so in an idle window it waits for the garbage collector's timer.
    """
    signal_numbers = [signal.SIGINT, signal.SIGTERM]
    if sys.platform != "win32" and signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # `nohup` ignores it.
        signal_numbers.append(signal.SIGHUP)
    for signal_number in signal_numbers:
        # `exit` has no effect before the event loop starts, so it is posted.
        signal.signal(signal_number, lambda *_: QTimer.singleShot(0, app, lambda: app.exit(0)))


def prepare_application() -> QCoreApplication:
    app = QApplication.instance() or QApplication(["nbgui"])
    QApplication.setWindowIcon(QIcon(str(get_asset_path("icon.svg"))))
    sys.excepthook = report_unhandled_exception
    _start_garbage_collector(app)
    return app


def run_application(path: Path | None, failure_hint: str) -> int:
    """Run the window and return the exit status. If Qt cannot start, print `failure_hint` and exit with status 2."""

    def handle_qt_message(message_type: QtMsgType, _: object, message: str) -> None:
        if message_type == QtMsgType.QtFatalMsg:
            print(f"nbgui: Qt cannot open a window. {failure_hint}", file=sys.stderr, flush=True)
            os._exit(2)  # Qt aborts with a core dump if this handler returns.
        print(message, file=sys.stderr)

    qInstallMessageHandler(handle_qt_message)
    app = prepare_application()
    qInstallMessageHandler(None)
    _install_signal_handlers(app)
    window = MainWindow(path)
    window.show()
    status = app.exec()
    window.stop()
    return status
