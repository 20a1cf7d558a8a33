"""The entry point of the Python that workers run in.

Where there is `fork`, this process stays warm: it imports NumPy once, and forks a server for
each judge. Elsewhere it serves as a single worker itself.
"""

import gc
import importlib
import io
import os
import signal
import socket
from typing import NoReturn

import msgspec

from gradkit.execution import sandbox
from gradkit.execution.channel import Channel
from gradkit.execution.packages import Packages
from gradkit.execution.policy import Policy
from gradkit.execution.worker import calling
from gradkit.execution.worker.forking import serve_judge
from gradkit.execution.worker.serve import Server
from gradkit.execution.worker.warm_up import PLAIN_POLICY, warm_up

_OBJECTS_BETWEEN_COLLECTIONS = 50_000  # more than parsing a submission makes


def main(mode: str) -> NoReturn:
    calling.seed_default_generators()
    calling.stand_in_for_notebook_tools()
    calling.seed_everything()
    gc.freeze()  # or each worker's first collection would copy every page
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    gc.enable()  # it was off for the imports, which make no garbage
    incoming, outgoing = os.dup(0), os.dup(1)
    _silence_standard_streams()
    try:
        if mode == "single":
            policy = _enter(incoming)
            Packages(policy).hide_all_others()
            Server(Channel(incoming, outgoing), policy).serve()
        if mode == "class":  # the judges are still loading, so this costs them nothing
            sandbox.prepare_ahead(PLAIN_POLICY)
            warm_up()
        _fork_servers(socket.socket(fileno=incoming))
    finally:
        os._exit(1)


def _fork_servers(requests: socket.socket) -> None:
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)  # nobody waits for a server
    while fds := socket.recv_fds(requests, 1, 1)[1]:
        if os.fork() == 0:
            requests.close()
            signal.signal(signal.SIGCHLD, signal.SIG_DFL)
            with socket.socket(fileno=fds[0]) as judge:
                serve_judge(judge, _enter(judge.fileno()))
            return
        os.close(fds[0])
        requests.sendall(b"!")


def _enter(judge: int) -> Policy:
    """Read the judge's greeting, and move into its scratch space."""
    greeting = io.FileIO(judge, closefd=False).readline()  # unbuffered, since requests follow it
    policy = msgspec.json.decode(greeting, type=Policy)
    os.chdir(policy.scratch)
    if policy.sandboxed:  # a confined worker can no longer read the engine's files
        importlib.import_module("gradkit.execution.worker.editing")
        importlib.import_module("gradkit.execution.loading.fingerprint")
    else:
        os.environ["TMPDIR"] = policy.scratch
    return policy


def _silence_standard_streams() -> None:
    null = os.open(os.devnull, os.O_RDWR)
    for fd in (0, 1, 2):
        os.dup2(null, fd)
    os.close(null)
