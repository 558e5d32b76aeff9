"""A stop has the right of way over all other work."""

import threading
import time

from kinodyn.model.interruption import checkpoint


def test_work_that_gives_way_to_a_stop_keeps_no_lock_and_is_done_afterwards(cell):
    lock = threading.Lock()
    working = threading.Event()
    may_end = threading.Event()
    results = []

    def work():
        with lock:  # as a cached_property has one in Python 3.11, for all of its instances
            working.set()
            while not may_end.is_set():
                checkpoint()
                time.sleep(0.001)
        return "done"

    def host():
        try:
            cell.server.workers.compute(work).send(None)
        except StopIteration as stop:
            results.append(stop.value)

    thread = threading.Thread(target=host)
    thread.start()
    working.wait()
    with cell.server.workers.right_of_way(stopping=True):
        free = lock.acquire(timeout=20)
        may_end.set()
        assert free and not results
        lock.release()
    thread.join()
    assert results == ["done"]
