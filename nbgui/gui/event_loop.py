"""Deferred refreshes of widgets that would exceed one frame if they ran together."""

from collections.abc import Callable

from PySide6.QtCore import QObject, QTimer

IDLE_INTERVAL_MS = 20


class RefreshScheduler(QObject):
    """Runs one dirty `RefreshTask` per tick, in round-robin order, and leaves the event loop idle between ticks."""

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.tasks: list[RefreshTask] = []
        self._timer = QTimer(self, singleShot=True)
        self._timer.timeout.connect(self._on_timeout)

    def schedule_tick(self) -> None:
        # A zero timeout fires after the pending repaint, which would otherwise consume the idle interval.
        self._timer.start(0)

    def _on_timeout(self) -> None:
        if not (task := next((task for task in self.tasks if task.is_dirty), None)):
            return
        if self._timer.interval() == 0:
            self._timer.start(IDLE_INTERVAL_MS)
            return
        self.tasks.append(self.tasks.pop(self.tasks.index(task)))
        self.schedule_tick()
        task.run()


class RefreshTask:
    """A refresh callback with a dirty flag. Repeated requests coalesce into one call."""

    def __init__(self, scheduler: RefreshScheduler, callback: Callable[[], object]) -> None:
        self.is_dirty = False
        self._scheduler, self._callback = scheduler, callback
        scheduler.tasks.append(self)

    def mark_dirty(self) -> None:
        self.is_dirty = True
        self._scheduler.schedule_tick()

    def run(self) -> None:
        """Refresh immediately, and clear the dirty flag."""
        self.is_dirty = False
        self._callback()
