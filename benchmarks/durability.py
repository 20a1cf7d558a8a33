"""Does `gradkit grade` survive kill -9, a full disk and a second grader?

    python -m benchmarks.durability [--learners 200] [--kills 20] [--course DIR] [--only ID,ID]

Every trial starts from a new gradebook with the same secret, is disturbed, and is run again. Its
output and every table must then equal those of an undisturbed run.
"""

import argparse
import random
import resource
import shutil
import sqlite3
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path
from typing import Any

from gradkit.course import Course, bundled_root, open_course
from gradkit.demo.samples import SampleClass
from gradkit.gradebook import Gradebook
from gradkit.gradebook.book import FILE
from gradkit.support import layout

_TABLES = {
    "learners": "*",
    "aliases": "*",
    "works": "id, learner_id, digest",
    "contents": "*",
    "attempts": "*",
    "answers": "*",
    "results": "*",
    "queue": "*",
}
_OWN_MOUNTS = ["unshare", "--user", "--map-root-user", "--mount", "sh", "-c"]
# The state is copied out at the end, which stands for making room on the disk.
_ON_SMALL_DISK = """
size=$1; shift; mv .gradkit before; mkdir .gradkit
mount -t tmpfs -o size=$size small .gradkit && cp -a before/. .gradkit || exit 99
"$@"; status=$?
cp -a .gradkit after; exit $status
"""


class Trials:
    def __init__(self, scratch: Path, original: Course, learners: int, only: str | None) -> None:
        self.root = scratch / "course"
        for path in layout.course_files(original.root):
            copy = self.root / path.relative_to(original.root)
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(path, copy)
        course = open_course(self.root)
        for learner, files in SampleClass(course, 1).learners(course.select(only), learners):
            (scratch / "class" / learner).mkdir(parents=True)
            for name, text in files.items():
                (scratch / "class" / learner / name).write_text(text)
        self.command = [sys.executable, "-m", "gradkit", "grade", str(scratch / "class"), "--json"]
        self.command += ["--only", only] if only else []
        self.state, self.empty = course.state, scratch / "empty"
        Gradebook(course).close()
        shutil.copytree(self.state, self.empty)
        started = time.monotonic()
        self.expected = self._finish()
        self.seconds = time.monotonic() - started

    def killed(self, share: float) -> tuple[bool, int, bool]:
        """Whether the kill came in time, the works saved by then, and whether all ends well."""
        self._reset()
        process = self._start()
        time.sleep(share * self.seconds)
        process.kill()
        process.communicate()
        return process.returncode < 0, self._saved(), self._finish() == self.expected

    def starved(self, share: float) -> tuple[str, int, bool]:
        """With this share of the finished state's size: its complaint, and then as `killed`."""
        needed, least = _size(self.state), _size(self.empty)
        room = int(least + share * (needed - least))
        self._reset()
        if can_mount():
            script = [*_OWN_MOUNTS, _ON_SMALL_DISK, "sh", str(room), *self.command]
            ended = subprocess.run(script, cwd=self.root, capture_output=True, text=True)
            shutil.rmtree(self.state)
            shutil.rmtree(self.root / "before")
            (self.root / "after").rename(self.state)
        else:
            ended = subprocess.run(
                self.command,
                cwd=self.root,
                capture_output=True,
                text=True,
                preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room)),
            )
        complaint = ended.stderr.strip() if ended.returncode else ""
        return complaint, self._saved(), self._finish() == self.expected

    def raced(self) -> bool:
        """Two graders at once both print the right results, and leave one copy of them."""
        self._reset()
        outputs = [process.communicate()[0] for process in [self._start(), self._start()]]
        return all((output, self._tables()) == self.expected for output in outputs)

    def _reset(self) -> None:
        shutil.rmtree(self.state)
        shutil.copytree(self.empty, self.state)

    def _start(self) -> subprocess.Popen[bytes]:
        return subprocess.Popen(
            self.command, cwd=self.root, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
        )

    def _finish(self) -> tuple[bytes, dict[str, Any]]:
        ended = subprocess.run(self.command, cwd=self.root, capture_output=True)
        if ended.returncode:
            raise RuntimeError(ended.stderr.decode())
        return ended.stdout, self._tables()

    def _tables(self) -> dict[str, Any]:
        queries = {
            name: f"SELECT {what} FROM {name} ORDER BY 1, 2" for name, what in _TABLES.items()
        }
        queries |= {"sound": "PRAGMA integrity_check", "dangling": "PRAGMA foreign_key_check"}
        with closing(sqlite3.connect(self.state / FILE)) as db:
            return {name: db.execute(query).fetchall() for name, query in queries.items()}

    def _saved(self) -> int:
        """Read from a copy, so that recovering from the crash is left to gradkit."""
        with tempfile.TemporaryDirectory() as folder:
            for path in self.state.glob(f"{FILE}*"):
                shutil.copy(path, folder)
            with closing(sqlite3.connect(Path(folder, FILE))) as db:
                return db.execute("SELECT count(*) FROM results").fetchone()[0]


def can_mount() -> bool:
    """In a namespace of our own, so that the mount ends with the trial."""
    if not shutil.which("unshare"):
        return False
    with tempfile.TemporaryDirectory() as folder:
        trial = [*_OWN_MOUNTS, 'mount -t tmpfs small "$0"', folder]
        return subprocess.run(trial, capture_output=True).returncode == 0


def _size(folder: Path) -> int:
    return sum(path.stat().st_blocks * 512 for path in folder.rglob("*") if path.is_file())


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--learners", type=int, default=200)
    parser.add_argument("--kills", type=int, default=20)
    parser.add_argument("--course", type=Path, help="default: this one, on its first assignment")
    parser.add_argument("--only", metavar="ID,ID")
    arguments = parser.parse_args()
    course, only = open_course(arguments.course or bundled_root()), arguments.only
    if not arguments.course and not only:
        units = course.units_in(course.settings.assignments[0])
        only = ",".join(item.id for unit in units for item in unit.exercises)
    draw, verdicts, kills = random.Random(0), [], 0
    with tempfile.TemporaryDirectory() as scratch:
        trials = Trials(Path(scratch), course, arguments.learners, only)
        print(f"Undisturbed: {len(trials.expected[1]['results'])} works, {trials.seconds:.1f} s")
        while kills < arguments.kills:
            share = draw.random()
            in_time, saved, equal = trials.killed(share)
            kills += in_time
            verdicts.append(equal)
            what = "killed" if in_time else "ended before the kill"
            print(f"{what} at {share:.0%}: {saved} works saved; equal afterwards: {equal}")
        disk = "tmpfs" if can_mount() else "file-size limit"
        for share in (0.3, 1.0, 1.4, 1.8, 2.4):  # SQLite's log takes room too
            complaint, saved, equal = trials.starved(share)
            verdicts.append(equal and "Traceback" not in complaint)
            print(f"{disk} at {share:.0%}: {saved} works saved; equal afterwards: {equal}")
            print(f"  {complaint or 'It had room enough.'}")
        verdicts.append(trials.raced())
        print(f"two graders at once: equal afterwards: {verdicts[-1]}")
    print(f"{sum(verdicts)} of {len(verdicts)} trials ended as the undisturbed run did.")
    return 0 if all(verdicts) else 1


if __name__ == "__main__":
    sys.exit(main())
