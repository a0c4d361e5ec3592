"""Jobs on worker threads, with progress, cancellation and continuations."""

import time
from collections import deque
from collections.abc import Callable, Iterable
from enum import Enum, auto
from functools import partial
from typing import NamedTuple

from PySide6.QtCore import QObject, QThread, Signal

from nbgui.errors import InputError
from nbgui.progress import CancelledError, Progress

type Callback = Callable[[], object]
type ErrorCallback = Callable[[InputError], object]
PROGRESS_INTERVAL_SECONDS = 0.02  # Each progress report repaints the progress bar.


class JobKey(Enum):
    """The purpose of a job. A `JobRunner` has at most one active job for each key."""

    OPEN_DATA = auto()
    ADD_DATA = auto()
    OPEN_TEST_DATA = auto()
    OPEN_IMAGE = auto()
    RELABEL_PAGES = auto()
    OPEN_PROJECT = auto()
    RESTORE_TAB = auto()
    SAVE = auto()
    TRAIN = auto()
    QUERY = auto()
    HIGHLIGHT_TOKENS = auto()
    HIGHLIGHT_ROWS = auto()
    PREDICT_BATCH = auto()
    FILTER_ROWS = auto()
    RANK_UNLABELED_ROWS = auto()
    CHECK_LABELS = auto()
    SWEEP = auto()
    FEATURE_IMPORTANCE = auto()
    PLOT_COLUMNS = auto()
    LIST_WORDS = auto()
    SUGGEST_KEYWORDS = auto()
    LOAD_EMBEDDINGS = auto()


class Job(QThread):
    progress_changed = Signal(str, float)
    result_ready = Signal()

    def __init__[Result](
        self,
        parent: QObject,
        task: Callable[[Progress], Iterable[Result]],
        on_result: Callable[[Result], object],
        on_finished: Callable[[InputError | None], object],
    ) -> None:
        super().__init__(parent)
        self._callbacks = (partial(on_result, result) for result in _iter_results(task, self._report_progress))
        self.pending_callbacks: deque[Callback] = deque()  # appended by the worker, called on the GUI thread
        self.on_finished = on_finished
        self.is_cancelled = self.is_finalized = False
        self.error: BaseException | None = None
        self._last_report_time = 0.0

    def run(self) -> None:
        try:
            for callback in self._callbacks:
                self.pending_callbacks.append(callback)
                self.result_ready.emit()
        except BaseException as error:  # Handled on the GUI thread.
            self.error = error

    def _report_progress(self, stage: str, fraction: float) -> None:
        if self.is_cancelled:
            raise CancelledError
        if (now := time.monotonic()) - self._last_report_time > PROGRESS_INTERVAL_SECONDS:
            self._last_report_time = now
            self.progress_changed.emit(stage, fraction)
            time.sleep(0.0002)  # A loop of short library calls would otherwise starve the GUI thread of the GIL.


def _iter_results[Result](task: Callable[[Progress], Iterable[Result]], progress: Progress) -> Iterable[Result]:
    """Defer the call of `task` until the worker requests the first result."""
    yield from task(progress)


class _Continuation(NamedTuple):
    callback: Callback
    awaited_keys: tuple[JobKey, ...]


class JobRunner(QObject):
    """Runs jobs and calls their callbacks on the GUI thread.

    A new job cancels the active job with the same key, and a cancelled job's results are dropped. Saves are the
    exception: they run in order and are never cancelled. Only `stop` blocks.
    """

    progress_changed = Signal(str, float)
    job_failed = Signal(object)
    active_jobs_changed = Signal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._active_jobs: dict[JobKey, Job] = {}
        self._queued_saves: deque[Callback] = deque()
        self._continuations: list[_Continuation] = []

    @property
    def is_busy(self) -> bool:
        return bool(self._active_jobs or self._queued_saves)

    @property
    def awaited_keys(self) -> set[JobKey]:
        """The keys that pending continuations wait for."""
        return {key for continuation in self._continuations for key in continuation.awaited_keys}

    def is_running(self, *keys: JobKey) -> bool:
        """Return whether a job with any of `keys` is active or queued."""
        return any(key in self._active_jobs or (key == JobKey.SAVE and self._queued_saves) for key in keys)

    def start_job[Result](
        self,
        key: JobKey,
        task: Callable[[Progress], Result],
        on_success: Callable[[Result], object],
        on_error: ErrorCallback | None = None,
    ) -> None:
        """Run `task` on a worker. Without `on_error`, an `InputError` is emitted as `job_failed`."""
        results: list[Result] = []

        def on_finished(error: InputError | None) -> object:
            return (on_error or self.job_failed.emit)(error) if error else on_success(results.pop())

        self.start_streaming_job(key, lambda progress: [task(progress)], results.append, on_finished)

    def start_streaming_job[Result](
        self,
        key: JobKey,
        task: Callable[[Progress], Iterable[Result]],
        on_result: Callable[[Result], object],
        on_finished: Callable[[InputError | None], object],
    ) -> None:
        """Run `task` on a worker, and call `on_result` with each result that it yields."""
        if previous_job := self._active_jobs.get(key):
            previous_job.is_cancelled = True
        job = self._active_jobs[key] = Job(self, task, on_result, on_finished)
        job.progress_changed.connect(self._on_progress_changed)
        job.result_ready.connect(self._on_result_ready)
        job.finished.connect(self._on_thread_finished)
        job.start()
        self.active_jobs_changed.emit()

    def enqueue_save[Result](
        self,
        task: Callable[[Progress], Result],
        on_success: Callable[[Result], object],
        on_error: ErrorCallback | None = None,
    ) -> None:
        """Run `task` under `JobKey.SAVE`, after all earlier saves."""
        self._queued_saves.append(partial(self.start_job, JobKey.SAVE, task, on_success, on_error))
        self._start_next_save()

    def call_after(self, callback: Callback, *keys: JobKey) -> None:
        """Call `callback` as soon as no job with any of `keys` is running, which may be immediately.

        Continuations run in order of registration, whether the awaited jobs succeeded, failed or were cancelled.
        """
        if self.is_running(*keys):
            self._continuations.append(_Continuation(callback, keys))
        else:
            callback()

    def cancel(self, *keys: JobKey) -> None:
        cancelled_jobs = [job for key in keys if key != JobKey.SAVE and (job := self._active_jobs.pop(key, None))]
        for job in cancelled_jobs:
            job.is_cancelled = True
        if cancelled_jobs:
            self._on_jobs_ended()

    def cancel_all(self, *exempt_keys: JobKey) -> None:
        self.cancel(*(key for key in self._active_jobs if key not in exempt_keys))

    def stop(self) -> None:
        """Shut down: drop the continuations, complete the saves, cancel all other jobs and join their threads."""
        self._continuations.clear()
        while save_job := self._active_jobs.get(JobKey.SAVE):
            self._finalize_job(save_job)
        self.cancel_all()
        for job in self.findChildren(Job):
            self._finalize_job(job)

    # A queued signal still arrives after its job was cancelled, so each slot checks the job's state.

    def _on_progress_changed(self, stage: str, fraction: float) -> None:
        if self.sender() in self._active_jobs.values():
            self.progress_changed.emit(stage, fraction)

    def _on_result_ready(self) -> None:
        if isinstance(job := self.sender(), Job):
            self._dispatch_results(job)

    def _on_thread_finished(self) -> None:
        if isinstance(job := self.sender(), Job):
            self._finalize_job(job)

    @staticmethod
    def _dispatch_results(job: Job) -> None:
        while job.pending_callbacks and not job.is_cancelled:
            job.pending_callbacks.popleft()()

    def _finalize_job(self, job: Job) -> None:
        if job.is_finalized:
            return
        job.is_finalized = True
        job.wait()  # Except in `stop`, the thread has already emitted `finished`.
        self._dispatch_results(job)
        self._active_jobs = {key: other for key, other in self._active_jobs.items() if other is not job}
        on_finished, error = job.on_finished, job.error
        del job.on_finished, job.error  # Release large results before Qt's deferred deletion.
        job.pending_callbacks.clear()
        job.deleteLater()
        try:
            if isinstance(error, MemoryError):
                error = InputError("There is not enough memory for this.")
            if job.is_cancelled:
                return
            if error is not None and not isinstance(error, InputError):
                raise error
            on_finished(error)
        finally:
            self._on_jobs_ended()

    def _start_next_save(self) -> None:
        if self._queued_saves and JobKey.SAVE not in self._active_jobs:
            self._queued_saves.popleft()()

    def _on_jobs_ended(self) -> None:
        self._start_next_save()
        try:
            # A continuation may start a job that a later one awaits, so readiness is evaluated after each call.
            while ready := next((c for c in self._continuations if not self.is_running(*c.awaited_keys)), None):
                self._continuations.remove(ready)
                ready.callback()
        finally:
            self.active_jobs_changed.emit()
