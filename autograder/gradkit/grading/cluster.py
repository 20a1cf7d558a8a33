"""Runs a batch's jobs on Dask distributed, each in the same sandbox as at home."""

import contextlib
import hashlib
import logging
import pickle
import sys
import threading
import uuid
from collections.abc import Callable
from concurrent.futures import Executor, Future
from pathlib import Path
from typing import Any

import numpy as np

from gradkit.grading.batch import JudgeSetup, prepare_process
from gradkit.support import engine, layout
from gradkit.support.errors import GradkitError

try:
    from distributed import Client, KilledWorker, WorkerPlugin
except ImportError:
    raise GradkitError("--scheduler needs Dask: install gradkit's `cluster` extra.") from None

_CONNECT_SECONDS = 10
_LEAST_WIDTH = 8  # a batch queue may start its workers after we do

# On a worker: the deliveries of the runs that use it, and the one that its judge was set up from.
_deliveries: dict[str, "_Delivery"] = {}
_in_use: list[str] = []
_one_at_a_time = threading.Lock()


class Cluster(Executor):
    """An executor for `judge_all`. A killed worker's jobs go to the others."""

    def __init__(self, address: str, setup: JudgeSetup) -> None:
        self.address = address
        self._delivery = _Delivery(setup)
        self._running: dict[str, Any] = {}  # Dask drops a job whose future nobody holds
        self._is_open = True
        # It would bury our message about a lost scheduler under tracebacks.
        logging.getLogger("distributed.client").setLevel(logging.CRITICAL)
        try:
            self._client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError, TypeError) as error:
            raise GradkitError(f"No Dask scheduler answers at {address}: {error}") from None
        try:
            threads = self._client.nthreads()
            if crowded := [worker for worker, count in threads.items() if count > 1]:
                raise GradkitError(
                    f"{crowded[0]} has several threads. Start workers with --nthreads 1, and one "
                    "process for each core."
                )
            self._deliver()
        except BaseException:
            self._client.close()
            raise
        if not threads:
            print(f"Waiting for workers to join {address}.", file=sys.stderr)
        self.width = max(len(threads), _LEAST_WIDTH)

    def submit(self, function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Future[Any]:
        ours: Future[Any] = Future()

        def relay(theirs: Any) -> None:
            try:
                ours.set_result(theirs.result())
            except (GradkitError, KilledWorker) as error:  # the second is then judged at home
                ours.set_exception(error)
            except BaseException as error:
                ours.set_exception(self._lost(error))
            self._running.pop(theirs.key, None)

        try:
            job = self._client.submit(_run, self._delivery.name, function, args, pure=False)
        except Exception as error:
            raise self._lost(error) from None
        self._running[job.key] = job
        job.add_done_callback(relay)
        return ours

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        if self._is_open:
            self._is_open = False
            if self._client.status == "running":
                with contextlib.suppress(OSError):
                    self._client.unregister_worker_plugin(self._delivery.name)
            self._client.close()

    def _deliver(self) -> None:
        try:
            self._client.register_plugin(self._delivery)
        except Exception as error:
            raise GradkitError(
                f"The cluster cannot load gradkit ({error!r}). Start its scheduler and workers "
                "from the same installation as this command."
            ) from None

    def _lost(self, error: BaseException) -> GradkitError:
        return GradkitError(
            f"The cluster at {self.address} failed ({type(error).__name__}: {error}). "
            "What was graded is saved: run this again to carry on."
        )


class _Delivery(WorkerPlugin):
    """Takes the recorded suites to each worker once, including those that join later."""

    def __init__(self, setup: JudgeSetup) -> None:
        self.name = f"gradkit-{uuid.uuid4().hex}"
        self.root = setup.suites.course.root
        self.fingerprints = _fingerprints(self.root)
        self.pickled_setup = pickle.dumps(setup)  # opened only by an equal installation

    def setup(self, worker: Any) -> None:
        _deliveries[self.name] = self

    def teardown(self, worker: Any) -> None:
        _deliveries.pop(self.name, None)


def _run(name: str, function: Callable[..., Any], args: tuple[Any, ...]) -> Any:
    from distributed import get_worker

    from gradkit import content

    with _one_at_a_time:
        if _in_use != [name]:
            delivery = _deliveries[name]
            here = _fingerprints(delivery.root)
            if different := [what for what in here if here[what] != delivery.fingerprints[what]]:
                raise GradkitError(
                    f"The worker {get_worker().address} differs from this machine in "
                    f"{' and '.join(different)}. Workers need the same installation, and the "
                    f"same course at {delivery.root}."
                )
            setup = pickle.loads(delivery.pickled_setup)
            content.forget(setup.suites.course)
            prepare_process(setup)
            _in_use[:] = [name]
        return function(*args)


def _fingerprints(root: Path) -> dict[str, str]:
    def digest(paths: list[Path]) -> str:
        return hashlib.sha256(b"".join(path.read_bytes() for path in sorted(paths))).hexdigest()

    folders = (layout.SOLUTIONS, layout.CHECKS)
    return {
        "its Python": sys.version.split()[0],
        "its NumPy": np.__version__,
        "its gradkit": engine.fingerprint("grading"),
        "its course": digest([path for each in folders for path in (root / each).rglob("*.py")]),
    }
