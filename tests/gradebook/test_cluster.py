"""A real Dask scheduler and two worker processes, all on loopback."""

import json
import subprocess
import sys

import pytest

from gradkit import grading
from gradkit.gradebook import results
from gradkit.grading import cluster
from gradkit.support.errors import GradkitError
from tests.gradebook.classroom import (
    CUBES,
    RIGHT,
    handed_in,
)

LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


@pytest.fixture(scope="module")
def dask(tmp_path_factory):
    """The scheduler's address, and the workers' processes."""
    from distributed import Client

    folder = tmp_path_factory.mktemp("dask")
    contact, processes = folder / "scheduler.json", []

    def start(role, *words):
        command = [sys.executable, "-m", f"distributed.cli.dask_{role}", *LOOPBACK, *words]
        command += ["--scheduler-file", contact]
        processes.append(subprocess.Popen(command, cwd=folder, stderr=subprocess.DEVNULL))

    try:
        start("scheduler", "--port", "0")
        for _ in range(2):
            start("worker", "--nthreads", "1", "--no-nanny", "--local-directory", folder)
        with Client(scheduler_file=str(contact), timeout=60) as client:
            client.wait_for_workers(2, timeout=60)
        yield json.loads(contact.read_text())["address"], processes[1:]
    finally:
        for process in processes:
            process.kill()
            process.wait()


def test_another_course_on_the_workers_is_refused(room, dask, monkeypatch):
    real = cluster._fingerprints
    monkeypatch.setattr(cluster, "_fingerprints", lambda root: real(root) | {"its course": "old"})
    with pytest.raises(GradkitError, match="differs from this machine in its course"):
        grading.grade(room.book, [handed_in("ann", RIGHT)], grading.Options(scheduler=dask[0]))
    assert room.outcome("ann") == "pending"


def test_a_worker_is_killed_mid_run(room, dask, monkeypatch):
    address, workers = dask
    monkeypatch.setattr(
        "gradkit.grading.batch.JudgeSetup.judge", None
    )  # nothing may be judged at home
    canary = room.root / "canary"
    canary.write_text("3")
    snoop = RIGHT.replace("3 * x", f"int(open({str(canary)!r}).read()) * x")
    slow = "import time\n" + RIGHT.replace("return -x", "time.sleep(0.01)\n    return -x")
    texts = {f"s{n:02}": [slow, CUBES, snoop][n % 3] for n in range(30)}

    def kill_one(done, total):
        if done == 4:
            workers[0].kill()

    options = grading.Options(scheduler=address, on_progress=kill_one)
    batch = grading.grade(room.book, map(handed_in, texts, texts.values()), options)
    assert workers[0].wait(5) < 0
    assert [room.outcome(key) for key in texts] == [4, 1, "could_not_grade"] * 10
    refused = results.result_of(room.book, batch.received[2].work_id, ["triple"]).exercises[0]
    assert "PermissionError" in refused.message and refused.hold.reason == "environment"
