import os
import signal

import psutil

from kunugi.system.workers import Workers, run_all


def double_or_die(number):
    return os._exit(9) if number == 3 else 2 * number


def process_id(_):
    return os.getpid()


def test_a_worker_that_dies_fails_only_its_own_job():
    assert dict(run_all(double_or_die, range(6), 2)) == {0: 0, 1: 2, 2: 4, 3: None, 4: 8, 5: 10}


def test_a_worker_that_dies_between_two_jobs_is_replaced():
    with Workers(1) as workers:
        [(_, first)] = workers.run(process_id, [0])
        process = psutil.Process(first)
        os.kill(first, signal.SIGTERM)
        psutil.wait_procs([process])
        assert dict(workers.run(double_or_die, [1, 2]))[2] == 4
