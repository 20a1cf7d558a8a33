"""The Linux sandbox: Landlock for files, and seccomp for everything else."""

import ctypes
import errno
import fcntl
import os
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import pyseccomp as seccomp
from landlock import FSAccess, LandlockError, Ruleset, plumbing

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
    *("chdir", "fchdir", "getcpu"),
)
_WRITING_CALLS = (
    *("unlink", "unlinkat", "mkdir", "mkdirat", "rmdir", "rename", "renameat", "renameat2"),
    *("pwrite64", "fsync", "fdatasync"),
)
_UNKNOWN_CALL = -1
_NEWER_CALLS = {"clone3": 435, "close_range": 436, "faccessat2": 439}  # alike on all processors
_FLAGS_POSITION = {"open": 1, "openat": 2}


class _Program(ctypes.Structure):
    _fields_ = (("length", ctypes.c_ushort), ("instructions", ctypes.c_char_p))


def prepare_lock(readable: list[Path], scratch: Path) -> Callable[[], None]:
    try:
        files = _file_rules(readable, scratch)
    except (
        LandlockError,
        ValueError,
    ):  # the second on a kernel release such as 6.1.85+
        files = None  # file permissions must do instead, and the probe sees whether they do
    code = _call_filter(may_write=files is not None)
    program = _Program(len(code) // _BPF_INSTRUCTION_BYTES, code)
    prctl = ctypes.CDLL(None, use_errno=True)["prctl"]
    prctl.argtypes = (ctypes.c_int, *[ctypes.c_ulong] * 4)

    def lock() -> None:
        tempfile.tempdir = str(scratch)  # it has already settled on a folder that is now closed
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
    for path in (*readable, *_shared_libraries()):
        listing = FSAccess.READ_DIR if path.is_dir() else FSAccess(0)
        rules.allow(path, rules=FSAccess.READ_FILE | listing)
    rules.allow(standard_library(), rules=FSAccess.READ_DIR)  # `import` lists it
    contents = FSAccess.all_file() & ~FSAccess.EXECUTE
    rules.allow(os.devnull, rules=contents)
    rules.allow("/dev/urandom", rules=FSAccess.READ_FILE)  # PyTorch seeds itself from it
    folders = FSAccess.READ_DIR | FSAccess.MAKE_DIR | FSAccess.REMOVE_DIR
    moving = FSAccess.REFER & FSAccess.all()  # not in the first version of Landlock
    rules.allow(
        scratch, rules=contents | folders | moving | FSAccess.MAKE_REG | FSAccess.REMOVE_FILE
    )
    plumbing.get_prctl()  # both are remembered, and each worker would otherwise look them up
    plumbing.get_restrict_self()
    return rules


def _shared_libraries() -> list[Path]:
    """Those that a compiled module may load. Python's packages can lie in the same folders."""
    mapped = Path("/proc/self/maps").read_text(errors="replace").splitlines()
    loaded = {Path(line[line.index("/") :]) for line in mapped if "/" in line and ".so" in line}
    system = {path.parent for path in loaded if path.name.startswith(("libc.", "libc-"))}
    folders = {*system, Path(sys.base_prefix, "lib")}
    folders |= {Path(each) for each in os.environ.get("LD_LIBRARY_PATH", "").split(":") if each}
    found = [Path("/etc/ld.so.cache")]
    for folder in folders:
        is_only_libraries = folder in system and "-linux-" in folder.name  # Debian's layout
        found += [folder] if is_only_libraries else filter(Path.is_file, folder.glob("lib*.so*"))
    return [path for path in found if path.exists()]


def _call_filter(may_write: bool) -> bytes:
    """Compiled once: building the filter in every worker would take longer than grading does."""
    calls = seccomp.SyscallFilter(seccomp.ERRNO(errno.EPERM))

    def add_rule(action: int, name: str, *conditions: seccomp.Arg) -> None:
        """An older libseccomp does not know the newest calls, so they go by number."""
        number = seccomp.resolve_syscall(seccomp.Arch.NATIVE, name)
        if number == _UNKNOWN_CALL:
            number = _NEWER_CALLS.get(name, _UNKNOWN_CALL)
        if number != _UNKNOWN_CALL:
            calls.add_rule(action, number, *conditions)

    def allow(name: str, *conditions: seccomp.Arg) -> None:
        add_rule(seccomp.ALLOW, name, *conditions)

    for name in _ALLOWED_CALLS + (_WRITING_CALLS if may_write else ()):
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
    add_rule(seccomp.ERRNO(errno.ENOSYS), "clone3")  # the C library then uses clone
    add_rule(seccomp.ERRNO(errno.ENOTTY), "ioctl")
    with tempfile.TemporaryFile() as compiled:
        calls.export_bpf(compiled)
        compiled.seek(0)
        return compiled.read()
