import gc
import subprocess
import sys
import weakref
from types import ModuleType

import pytest

from nbgui.process import MIN_ALLOCATIONS_PER_COLLECTION, GarbageCollector


class Cycle:
    def __init__(self):
        self.reference = self


@pytest.fixture
def collector():
    """conftest.py disables automatic collection, and freezes the objects of earlier tests."""
    return GarbageCollector()


@pytest.fixture
def import_module(monkeypatch):
    return lambda: monkeypatch.setitem(sys.modules, "imported_later", ModuleType("imported_later"))


def is_frozen(instance):
    return not any(tracked is instance for tracked in gc.get_objects())


def test_unreachable_cycle_is_collected_after_import(collector, import_module):
    reference = weakref.ref(Cycle())
    import_module()
    collector.collect_garbage()
    assert reference() is None


def test_survivors_are_frozen_after_import(collector, import_module):
    survivor = Cycle()
    import_module()
    collector.collect_garbage()
    assert is_frozen(survivor)


def test_survivors_are_not_frozen_without_import(collector):
    survivors = [Cycle() for _ in range(2 * MIN_ALLOCATIONS_PER_COLLECTION)]
    collector.collect_garbage()
    assert not is_frozen(survivors)


@pytest.mark.parametrize(("count", "is_collected"), [(1, False), (2 * MIN_ALLOCATIONS_PER_COLLECTION, True)])
def test_collection_runs_only_above_allocation_threshold(collector, count, is_collected):
    gc.collect()
    references = [weakref.ref(Cycle()) for _ in range(count)]
    collector.collect_garbage()
    assert (references[0]() is None) == is_collected


@pytest.mark.parametrize("is_in_background", [False, True])
def test_frozen_cycle_is_collected_only_on_entering_background(collector, import_module, is_in_background):
    cycle = Cycle()
    reference = weakref.ref(cycle)
    import_module()
    collector.collect_garbage()
    del cycle
    collector.collect_garbage(is_in_background)
    assert (reference() is None) == is_in_background


def test_configured_process_uses_pyarrow_without_importing_pandas():
    program = """
import sys
from nbgui.process import configure_process
configure_process()
import pyarrow
print(pyarrow.array([1, 2]).to_numpy().sum(), "pandas" in sys.modules)
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True).split() == ["3", "False"]
