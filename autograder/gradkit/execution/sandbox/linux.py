"""The Linux sandbox: Landlock for files, and seccomp for everything else."""

import ctypes
import errno
import fcntl
import os
from collections.abc import Callable
from pathlib import Path

import pyseccomp as seccomp
from landlock import FSAccess, LandlockError, Ruleset

from gradkit.execution.sandbox import standard_library

_NOBODY = 65534
_CLONE_THREAD = 0x10000
_PR_SET_SECCOMP, _PR_SET_NO_NEW_PRIVS, _SECCOMP_MODE_FILTER = 22, 38, 2
_BPF_INSTRUCTION_BYTES = 8

# Anything not named here fails: sockets, processes, signals to others, ptrace, chmod, io_uring...
_ALLOWED_CALLS = (
    *("read", "write", "futex", "mmap", "munmap", "brk", "mremap", "mprotect", "madvise"),
    *("close", "close_range", "lseek", "pread64", "readv", "writev", "dup", "dup2", "dup3"),
    *("stat", "lstat", "fstat", "newfstatat", "statx", "access", "faccessat", "faccessat2"),
    *("getdents64", "getcwd", "readlink", "readlinkat", "ftruncate", "getrandom", "uname"),
    *("rt_sigaction", "rt_sigprocmask", "rt_sigreturn", "sigaltstack", "restart_syscall"),
    *("clock_gettime", "clock_getres", "gettimeofday", "time", "times", "getrusage", "sysinfo"),
    *("nanosleep", "clock_nanosleep", "select", "pselect6", "poll", "ppoll", "pause"),
    *("getpid", "getppid", "gettid", "getuid", "geteuid", "getgid", "getegid", "getrlimit"),
    *("sched_yield", "sched_getaffinity", "set_robust_list", "rseq", "exit", "exit_group"),
)
_FLAGS_POSITION = {"open": 1, "openat": 2}


class _Program(ctypes.Structure):
    _fields_ = (("length", ctypes.c_ushort), ("instructions", ctypes.c_char_p))


def prepare_lock(readable: list[Path], scratch: Path) -> Callable[[], None]:
    try:
        files = _file_rules(readable, scratch)
    except LandlockError:
        files = None  # file permissions must do instead, and the probe sees whether they do
    code = _call_filter(may_write=files is not None)
    program = _Program(len(code) // _BPF_INSTRUCTION_BYTES, code)
    prctl = ctypes.CDLL(None, use_errno=True)["prctl"]
    prctl.argtypes = (ctypes.c_int, *[ctypes.c_ulong] * 4)

    def lock() -> None:
        if files is not None:
            files.apply()
        elif os.geteuid() == 0:
            os.setgroups([])
            os.setgid(_NOBODY)
            os.setuid(_NOBODY)
        if prctl(_PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) or prctl(
            _PR_SET_SECCOMP, _SECCOMP_MODE_FILTER, ctypes.addressof(program), 0, 0
        ):
            raise OSError(ctypes.get_errno(), "seccomp is not available")

    return lock


def _file_rules(readable: list[Path], scratch: Path) -> Ruleset:
    rules = Ruleset()
    for path in readable:
        listing = FSAccess.READ_DIR if path.is_dir() else FSAccess(0)
        rules.allow(path, rules=FSAccess.READ_FILE | listing)
    rules.allow(standard_library(), rules=FSAccess.READ_DIR)  # `import` lists it
    contents = FSAccess.all_file() & ~FSAccess.EXECUTE
    rules.allow(os.devnull, rules=contents)
    flat_folder = FSAccess.READ_DIR | FSAccess.MAKE_REG | FSAccess.REMOVE_FILE
    rules.allow(scratch, rules=contents | flat_folder)
    return rules


def _call_filter(may_write: bool) -> bytes:
    """Compiled once: building the filter in every worker would take longer than grading does."""
    calls = seccomp.SyscallFilter(seccomp.ERRNO(errno.EPERM))

    def allow(name: str, *conditions: seccomp.Arg) -> None:
        calls.add_rule(seccomp.ALLOW, name, *conditions)

    for name in _ALLOWED_CALLS + (("unlink", "unlinkat") if may_write else ()):
        allow(name)
    for name, flags in _FLAGS_POSITION.items():
        # Early Landlock lets a read-only open truncate, so that combination is refused here.
        allow(name, seccomp.Arg(flags, seccomp.MASKED_EQ, os.O_ACCMODE | os.O_TRUNC | os.O_CREAT))
        for mode in (os.O_WRONLY, os.O_RDWR) if may_write else ():
            allow(name, seccomp.Arg(flags, seccomp.MASKED_EQ, os.O_ACCMODE, mode))
    for command in (fcntl.F_GETFD, fcntl.F_SETFD, fcntl.F_GETFL, fcntl.F_DUPFD_CLOEXEC):
        allow("fcntl", seccomp.Arg(1, seccomp.EQ, command))
    allow("prlimit64", seccomp.Arg(2, seccomp.EQ, 0))  # read a limit, but set none
    allow("clone", seccomp.Arg(0, seccomp.MASKED_EQ, _CLONE_THREAD, _CLONE_THREAD))
    calls.add_rule(seccomp.ERRNO(errno.ENOSYS), "clone3")  # the C library then uses clone
    calls.add_rule(seccomp.ERRNO(errno.ENOTTY), "ioctl")
    with os.fdopen(os.memfd_create("filter"), "w+b") as compiled:
        calls.export_bpf(compiled)
        compiled.seek(0)
        return compiled.read()
