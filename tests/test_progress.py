from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest
from samples import PENGUINS_PATH
from threadpoolctl import ThreadpoolController

import nbgui
from nbgui.progress import limit_blas_threads


@pytest.fixture
def get_thread_counts():
    """Set the host's BLAS thread count to 2, and return a function that reads the distinct counts."""
    controller = ThreadpoolController().select(user_api="blas")
    if not len(controller):
        pytest.skip("threadpoolctl cannot control this BLAS library")
    original_limits = controller.info()
    set_thread_counts(controller, 2)
    yield lambda: {library["num_threads"] for library in controller.info()}
    set_thread_counts(controller, original_limits)


def set_thread_counts(controller, limits):
    controller.limit(limits=limits)
    with controller.limit(limits=None):  # On exit, threadpoolctl lets other threads set the count.
        pass


def test_blas_has_one_thread_within_the_limit(get_thread_counts):
    with limit_blas_threads():
        assert 1 in get_thread_counts()


def test_overlapping_limits_restore_the_thread_count(get_thread_counts):
    other_limit = ExitStack()
    with ThreadPoolExecutor(1) as other_thread:
        with limit_blas_threads():
            other_thread.submit(lambda: other_limit.enter_context(limit_blas_threads())).result()
        other_thread.submit(other_limit.close).result()
    assert get_thread_counts() == {2}


def test_concurrent_training_restores_the_thread_count(get_thread_counts):
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(lambda _: nbgui.train("table", PENGUINS_PATH, "species", folds=2), range(3)))
    assert get_thread_counts() == {2}
