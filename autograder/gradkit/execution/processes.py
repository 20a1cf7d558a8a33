"""The runner that gives each worker a process of its own, in the sandbox or not."""

from collections.abc import Iterable
from pathlib import Path

from gradkit.course import Course
from gradkit.execution.client import WorkerProcess
from gradkit.execution.launcher import Launcher
from gradkit.execution.watchdog import Watchdog
from gradkit.records.messages import Load


class ProcessRunner:
    """protected: more paths that the sandbox's probe must fail to read, such as the submissions."""

    def __init__(
        self,
        course: Course,
        sandboxed: bool,
        protected: Iterable[Path] = (),
        notebook_imports: tuple[str, ...] | None = None,
    ) -> None:
        self.launcher = Launcher(course.settings.limits, sandboxed, notebook_imports)
        self.watchdog = Watchdog(self.launcher.policy)
        if sandboxed:
            from gradkit.execution.probe import require_sandbox

            try:
                require_sandbox(course, self.launcher, self.watchdog, protected)
            except BaseException:
                self.close()
                raise

    def worker(self, load: Load) -> WorkerProcess:
        return WorkerProcess(self.launcher, self.watchdog, load)

    def close(self) -> None:
        self.watchdog.close()
        self.launcher.close()
