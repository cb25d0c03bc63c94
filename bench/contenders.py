"""The two ways of timing a job: as a whole process, and inside a warm one.

A worker reads a line of JSON, {"task": NAME, "arguments": {...}}, does the task once, and answers
with a line, {"seconds": S, "rows": [[...], ...]}.
"""

import contextlib
import json
import os
import re
import subprocess
import sys
import tempfile
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Any

from .place import ROOT, Place, remove

Rows = list[list[Any]]
Request = dict[str, Any]

LOOKUPS = 100
PYTHON_WORKER = [sys.executable, "-m", "bench.python_worker"]


class ContenderFailed(Exception):
    pass


def request(task: str, **arguments: object) -> Request:
    return {"task": task, "arguments": arguments}


def tab_separated(text: str) -> Rows:
    """The rows under the first header line of colquery's output."""
    header, *lines = text.rstrip("\n").split("\n")
    if header in lines:
        lines = lines[: lines.index(header)]
    return [[None if cell == "\\N" else cell for cell in line.split("\t")] for line in lines]


@dataclass(kw_only=True)
class Contender(ABC):
    name: str
    output: Path | None = None  # What a run writes. It is removed before the next.
    lookup: bool = False  # Too short to time once: a run is many statements, and gives their mean.
    threads: int = 1
    rows: Rows = field(default_factory=list)
    peak_bytes: int = 0

    @abstractmethod
    def run(self) -> float:
        """Does the job, keeps its answer in `rows`, and returns the seconds it took."""

    def warm_up(self) -> float:
        return self.run()

    def close(self) -> None:  # noqa: B027 (only a worker has anything to close)
        pass

    def spawn(self, command: Sequence[str], **options: Any) -> subprocess.Popen[bytes]:
        """Confines the process to as many cores as it has threads, whatever it makes of them."""
        cores = sorted(os.sched_getaffinity(0))[: self.threads]
        return subprocess.Popen(
            command, cwd=ROOT, preexec_fn=lambda: os.sched_setaffinity(0, cores), **options
        )


@dataclass(kw_only=True)
class Process(Contender):
    """Timed from before it starts until it has exited."""

    place: Place
    command: Sequence[str]
    statement: str = ""  # For standard input.
    parse: Callable[[str], Rows] | None = None  # Without it, no rows are read from the output.
    prints_output: bool = False
    before: Callable[[], object] | None = None

    def run(self) -> float:
        if self.output:
            remove(self.output)
        if self.before:
            self.before()
        count = LOOKUPS if self.lookup else 1
        given, report = self.place.scratch / "stdin", self.place.scratch / "stopwatch"
        printed = self.output if self.output and self.prints_output else given.with_name("stdout")
        given.write_text(f"{self.statement};\n" * count if self.statement else "")
        with given.open() as stdin, printed.open("w") as stdout:
            command = [self.place.helper("stopwatch"), str(report), *self.command]
            process = self.spawn(command, stdin=stdin, stdout=stdout, stderr=subprocess.PIPE)
            _, errors = process.communicate()
        if process.returncode != 0:
            raise ContenderFailed(f"exit status {process.returncode}: {errors.decode()[-600:]}")
        seconds, peak = report.read_text().split()
        self.peak_bytes = max(self.peak_bytes, int(peak))
        if self.parse:
            self.rows = self.parse(printed.read_text())
        return float(seconds) / count


@dataclass(kw_only=True)
class Worker(Contender):
    """Times itself. Of several ways to do the job, it keeps the one that warms up fastest."""

    command: Sequence[str] = tuple(PYTHON_WORKER)
    ways: Sequence[Request] = ()
    setup: Sequence[Request] = ()
    process: subprocess.Popen[bytes] | None = None
    errors: IO[bytes] = field(default_factory=tempfile.TemporaryFile)

    def ask(self, question: Request) -> float:
        if not self.process:
            pipe = subprocess.PIPE
            self.process = self.spawn(self.command, stdin=pipe, stdout=pipe, stderr=self.errors)
            for step in self.setup:
                self.ask(step)
        assert self.process.stdin and self.process.stdout
        with contextlib.suppress(BrokenPipeError):  # Then there is no answer, which is reported.
            os.write(
                self.process.stdin.fileno(), json.dumps(question, default=str).encode() + b"\n"
            )
        line = self.process.stdout.readline()
        if not line:
            self.errors.seek(0)
            raise ContenderFailed(self.errors.read().decode(errors="replace")[-600:])
        answer = json.loads(line)
        self.rows = answer["rows"]
        peak = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{self.process.pid}/status").read_text())
        self.peak_bytes = 1024 * int(peak[1]) if peak else 0
        return float(answer["seconds"])

    def time(self, way: Request) -> float:
        if self.output:
            remove(self.output)
        times = [self.ask(way)]
        while self.lookup and len(times) < LOOKUPS and sum(times) < 0.05:
            times.append(self.ask(way))
        return sum(times) / len(times)

    def run(self) -> float:
        return self.time(self.ways[0])

    def warm_up(self) -> float:
        def trial(way: Request) -> float:
            first = self.time(way)
            return first if first > 0.4 else min(first, self.time(way))

        trials = [trial(way) for way in self.ways]
        self.ways = [self.ways[trials.index(min(trials))]]
        return min(trials)

    def close(self) -> None:
        if self.process:
            self.process.communicate()
            self.process = None


def ask_once(place: Place, question: Request) -> Rows:
    """Has the Python worker do something untimed, so that this process stays small."""
    worker = Worker(name="python", threads=place.threads)
    try:
        worker.ask(question)
        return worker.rows
    finally:
        worker.close()
