from functools import partial

from nbgui.gui.event_loop import RefreshScheduler, RefreshTask


def test_dirty_tasks_run_once_each_and_one_per_tick(qapp, qtbot):
    scheduler, calls = RefreshScheduler(None), []
    first, _clean, last = (RefreshTask(scheduler, partial(calls.append, name)) for name in ("first", "clean", "last"))
    for task in (first, last, first):
        task.mark_dirty()
    while not calls:
        qapp.processEvents()
    assert calls == ["first"]
    qtbot.waitUntil(lambda: not last.is_dirty)
    assert calls == ["first", "last"]


def test_running_a_task_clears_its_dirty_flag(qapp):
    task = RefreshTask(RefreshScheduler(None), tuple)
    task.mark_dirty()
    task.run()
    assert not task.is_dirty
