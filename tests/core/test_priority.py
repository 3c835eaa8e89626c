import asyncio
import threading

from core.priority import PriorityExecutor, PrioritySemaphore, at_priority

PRIORITIES = [0, 1, 0, 3, 1]
IN_ORDER = [3, 1, 4, 0, 2]


def busy_executor():
    executor, began, free = PriorityExecutor(1, "test"), threading.Event(), threading.Event()
    executor.submit(lambda: began.set() or free.wait())
    began.wait()
    return executor, free


def test_a_thread_takes_the_most_urgent_job_and_equal_ones_in_order():
    (executor, free), ran = busy_executor(), []
    for number, priority in enumerate(PRIORITIES):
        with at_priority(priority):
            executor.submit(ran.append, number)
    executor.submit(ran.append, "cancelled").cancel()
    failing = executor.submit(int, "x")
    free.set()
    executor.shutdown()
    assert ran == IN_ORDER
    assert isinstance(failing.exception(), ValueError)


def test_a_shutdown_leaves_nobody_waiting_for_a_job():
    executor, free = busy_executor()
    waiting = [executor.submit(int) for _ in range(3)]
    executor.shutdown(wait=False, cancel_futures=True)
    free.set()
    assert all(each.cancelled() for each in waiting)


async def test_a_semaphore_serves_by_priority_and_loses_no_place_to_a_cancellation():
    semaphore, served = PrioritySemaphore(1), []

    async def use(number, priority):
        with at_priority(priority):
            await semaphore.acquire()
        served.append(number)
        semaphore.release()

    await semaphore.acquire()
    early, late = (asyncio.create_task(use("cancelled", 9)) for _ in range(2))
    users = [asyncio.create_task(use(*each)) for each in enumerate(PRIORITIES)]
    await asyncio.sleep(0)
    early.cancel()
    semaphore.release()
    late.cancel()  # It has been granted the place, and hasn't yet run.
    await asyncio.wait_for(asyncio.gather(*users), 20)
    assert (served, semaphore.locked()) == (IN_ORDER, False)
