"""Trusted code in workers of its own: the course's solutions, and a trial's own workloads.

A learner chooses the arguments of a borrowed prerequisite, so it must not run inside the judge.
"""

from typing import TYPE_CHECKING, Any

from gradkit.course import Course
from gradkit.execution.runner import Runner, Watch, Worker
from gradkit.records import wire
from gradkit.records.messages import Ask, Invocation, Load, Returned, Run, Source, Target
from gradkit.support import layout

if TYPE_CHECKING:
    from gradkit.trial import Reply

MAX_REPLY_BYTES = 2**28
_CPU_SECONDS = 120
_LENDING_CPU_SECONDS = 10
_REMEMBERED_BYTES = 2**14
_REMEMBERED_LOANS = 2048


class TrustedCode:
    def __init__(self, course: Course, runner: Runner) -> None:
        self.course = course
        self.runner = runner
        self._workers: dict[str | None, Worker] = {}
        self._lent: dict[tuple[str, bytes], bytes] = {}

    def solution(self, function: str, args: tuple[Any, ...]) -> "Reply":
        return self._call(None, function, args)

    def own(self, source: str, function: str, args: tuple[Any, ...]) -> "Reply":
        return self._call(source, function, args)

    def lend(self, ask: Ask) -> bytes | None:
        """A class asks the same over and over, and seeds are fixed, so the reply is the same."""
        key = ask.function, ask.arguments
        value = self._lent.get(key) or self._lend_anew(ask)
        if value and len(ask.arguments) + len(value) <= _REMEMBERED_BYTES:
            if len(self._lent) >= _REMEMBERED_LOANS:
                self._lent.clear()
            self._lent[key] = value
        return value

    def _lend_anew(self, ask: Ask) -> bytes | None:
        try:
            args, kwargs = wire.unpack(ask.arguments)
            request = self._request(None, ask.function, args, kwargs)
        except (wire.Malformed, TypeError, ValueError):
            return None
        watch = Watch(_LENDING_CPU_SECONDS, _CPU_SECONDS)
        (outcome,) = self._worker(None).run(request, lambda: watch)
        return outcome.values[0] if isinstance(outcome, Returned) else None

    def close(self) -> None:
        for worker in self._workers.values():
            worker.close()

    def _call(self, source: str | None, function: str, args: tuple[Any, ...]) -> "Reply":
        from gradkit.trial import Reply

        request = self._request(source, function, args, {})
        outcome, spent = self._worker(source).run_timed(request, Watch(_CPU_SECONDS, _CPU_SECONDS))
        if not isinstance(outcome, Returned):
            raise RuntimeError(f"the course's own {function} failed")
        return Reply(wire.unpack(outcome.values[0]), spent)

    def _request(self, source: str | None, function: str, args: Any, kwargs: Any) -> Run:
        # Any unit's name will do: a worker finds a unit's function in whichever file defines it.
        file = self.course.settings.units[0].id if source is None else "own.py"
        invocation = Invocation(wire.pack([list(args), dict(kwargs)]), MAX_REPLY_BYTES)
        return Run(Target(function, file), [invocation], watch_arguments=False, spread=True)

    def _worker(self, source: str | None) -> Worker:
        if source not in self._workers:
            texts = self._solutions() if source is None else {"own.py": source}
            sources = [Source.of_script(name, text) for name, text in texts.items()]
            units = [unit.id for unit in self.course.settings.units]
            load = Load(sources, [], units, is_private=True)
            self._workers[source] = self.runner.worker(load)
        return self._workers[source]

    def _solutions(self) -> dict[str, str]:
        paths = layout.solution_files(self.course.root)
        return {path.name: path.read_text("utf-8-sig") for path in paths}
