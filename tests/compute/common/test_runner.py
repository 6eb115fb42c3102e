"""Tasks on the runner's own threads."""

import threading
from functools import partial

import pytest

from treeviz.compute._common.runner import Runner


@pytest.mark.parametrize(("n_jobs", "n_tasks"), [(2, 0), (2, 2), (2, 50), (4, 3), (4, 50)])
def test_each_task_runs_once_and_the_results_are_in_order(n_jobs, n_tasks):
    ran = []

    def square(number):
        ran.append(number)
        return number**2

    assert Runner(n_jobs).run([partial(square, k) for k in range(n_tasks)]) == [k**2 for k in range(n_tasks)]
    assert sorted(ran) == list(range(n_tasks))


def test_the_calling_thread_is_one_of_the_workers():
    meeting = threading.Barrier(3, timeout=30)

    def meet():
        meeting.wait()
        return threading.get_ident()

    threads = Runner(3).run([meet] * 3)
    assert len(set(threads)) == 3
    assert threading.get_ident() in threads


@pytest.mark.parametrize("failing", [0, 1, 5])
def test_an_error_in_any_task_reaches_the_caller(failing):
    with pytest.raises(ZeroDivisionError):
        Runner(2).run([partial(divmod, 1, k - failing) for k in range(6)])


def test_ctrl_c_does_not_wait_for_another_threads_task():
    has_begun, may_end, has_ended = threading.Event(), threading.Event(), threading.Event()

    def interrupted():
        has_begun.wait(10)
        raise KeyboardInterrupt

    def long():
        has_begun.set()
        may_end.wait(10)
        has_ended.set()

    with pytest.raises(KeyboardInterrupt):
        Runner(2).run([interrupted, long])
    assert not has_ended.is_set()
    may_end.set()
