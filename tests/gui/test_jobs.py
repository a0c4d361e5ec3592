from threading import Event

import pytest

from nbgui.errors import InputError
from nbgui.gui.jobs import JobKey, JobRunner


@pytest.fixture
def runner(qapp):
    yield (runner := JobRunner(None))
    runner.stop()


def test_continuation_runs_after_the_job_without_blocking(runner, qtbot):
    release, calls = Event(), []
    runner.start_job(JobKey.TRAIN, lambda _: release.wait(60), calls.append)
    runner.call_after(lambda: calls.append("continuation"), JobKey.TRAIN)
    assert calls == []
    release.set()
    qtbot.waitUntil(lambda: not runner.is_busy)
    assert calls == [True, "continuation"]


def test_continuation_runs_when_the_job_is_cancelled(runner):
    calls = []
    runner.start_job(JobKey.TRAIN, lambda _: "result", calls.append)
    runner.call_after(lambda: calls.append("continuation"), JobKey.TRAIN)
    runner.cancel_all()
    assert calls == ["continuation"]


def test_saves_run_in_order_despite_errors_and_cancellation(runner, qtbot):
    def raise_error(_):
        raise InputError("disk full")

    calls = []
    runner.enqueue_save(raise_error, calls.append, lambda error: calls.append(error.cause))
    runner.call_after(lambda: calls.append("continuation"), JobKey.SAVE)
    runner.enqueue_save(lambda _: "second", calls.append)
    runner.cancel_all()
    qtbot.waitUntil(lambda: not runner.is_busy)
    assert calls == ["disk full", "second", "continuation"]


def test_stop_completes_saves_and_drops_continuations(runner):
    calls = []
    runner.enqueue_save(lambda _: "first", calls.append)
    runner.enqueue_save(lambda _: "second", calls.append)
    runner.call_after(lambda: calls.append("continuation"), JobKey.SAVE)
    runner.stop()
    assert calls == ["first", "second"]
