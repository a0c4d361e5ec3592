import gc
import os

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "4")  # as `configure_process` does, before numpy loads

import pytest
from hypothesis import HealthCheck, settings

from nbgui.cli import main
from nbgui.process import raise_mmap_threshold

settings.register_profile(
    "quick", max_examples=60, derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("quick")


def pytest_configure():
    raise_mmap_threshold()
    gc.disable()  # as `configure_process` does; `pytest_runtest_logfinish` collects instead


def pytest_runtest_logfinish():
    """Collect the garbage of a test, and freeze the survivors so that no later collection traverses them."""
    gc.collect()
    gc.freeze()


@pytest.fixture
def write_file(tmp_path):
    def write_file(content, name="data.csv"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write_file


@pytest.fixture
def two_fold_validation(monkeypatch):
    """Score by two folds where the default is five or leave-one-out. Each fold costs a fit."""
    monkeypatch.setattr("nbgui.pipeline.validation.DEFAULT_FOLD_COUNT", 2)
    monkeypatch.setattr("nbgui.pipeline.validation.MIN_KFOLD_ROW_COUNT", 0)


@pytest.fixture
def run_cli(capsys):
    """Return a function that runs the command line and returns (exit status, stdout, stderr)."""

    def run_command(*arguments):
        status = main(list(map(str, arguments)))
        return status, *capsys.readouterr()

    return run_command
