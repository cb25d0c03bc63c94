"""Runs contenders in turn, and checks that they agree."""

import math
import statistics
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from .contenders import Contender, ContenderFailed, Rows
from .place import remove, size_of


@dataclass
class Race:
    ours: Contender
    rivals: Sequence[Contender]
    # For a job whose answer is not the rows that it returns. This can be slow, so it is asked
    # only of us and of the fastest rival.
    examine: Callable[[Contender], Rows] | None = None


@dataclass
class Timing:
    name: str
    seconds: list[float] = field(default_factory=list)
    peak_bytes: int = 0
    output_bytes: int = 0
    error: str = ""

    @property
    def median(self) -> float:
        return statistics.median(self.seconds) if self.seconds and not self.error else math.inf


@dataclass
class Outcome:
    timings: list[Timing]  # Ours first.
    fault: str = ""  # Why the figures do not count.

    @property
    def ours(self) -> Timing:
        return self.timings[0]

    @property
    def best_rival(self) -> Timing:
        return min(self.timings[1:], key=lambda timing: timing.median)

    @property
    def ratio(self) -> float:
        return self.best_rival.median / self.ours.median


def same_cell(a: object, b: object) -> bool:
    if str(a).removesuffix(".000") == str(b).removesuffix(".000"):  # ClickHouse's timestamps.
        return True
    try:  # Peers that hold prices as doubles round their sums.
        return "." in f"{a}{b}" and math.isclose(float(str(a)), float(str(b)), rel_tol=1e-9)
    except ValueError:
        return False


def same_rows(a: Rows, b: Rows) -> bool:
    return len(a) == len(b) > 0 and all(
        len(x) == len(y) and all(map(same_cell, x, y)) for x, y in zip(a, b, strict=True)
    )


def time_all(contenders: Sequence[Contender], runs: int) -> list[Timing]:
    """Takes turns, so that a slow spell of the machine falls on all alike. A rival that is far
    behind another drops out with the runs it has had, or with its warm-up if that was long."""
    timings = [Timing(contender.name) for contender in contenders]
    best = [math.inf] * len(contenders)
    running = list(range(len(contenders)))
    for turn in range(runs + 1):
        for i in running:
            try:
                seconds = contenders[i].run() if turn else contenders[i].warm_up()
            except ContenderFailed as failure:
                timings[i].error, best[i] = str(failure), math.inf
                continue
            best[i] = min(best[i], seconds)
            timings[i].seconds = [*timings[i].seconds, seconds] if turn > 1 else [seconds]
        if timings[0].error:
            break
        limit = 1.15 * min(best[1:]) + (0.01 if turn else 0.3)
        running = [i for i in running if i == 0 or (best[i] <= limit and not timings[i].error)]
    return timings


def find_fault(race: Race, outcome: Outcome) -> str:
    if outcome.ours.error:
        return f"{outcome.ours.name} failed: {outcome.ours.error}"
    if outcome.best_rival.error:
        return f"every rival failed: {outcome.best_rival.error}"
    finished = [r for r, t in zip(race.rivals, outcome.timings[1:], strict=True) if not t.error]
    if race.examine:
        finished = [rival for rival in finished if rival.name == outcome.best_rival.name]
    answer = race.examine or (lambda contender: contender.rows)
    ours = answer(race.ours)
    for rival in finished:
        if not same_rows(ours, theirs := answer(rival)):
            return f"answers differ: {race.ours.name} {ours!s:.300}; {rival.name} {theirs!s:.300}"
    return ""


def run_race(race: Race, runs: int) -> Outcome:
    contenders = [race.ours, *race.rivals]
    try:
        outcome = Outcome(time_all(contenders, runs))
    finally:
        for contender in contenders:
            contender.close()
    try:
        outcome.fault = find_fault(race, outcome)
    except ContenderFailed as failure:
        outcome.fault = f"an answer could not be read: {failure}"
    for contender, timing in zip(contenders, outcome.timings, strict=True):
        timing.peak_bytes = contender.peak_bytes
        if contender.output:
            timing.output_bytes = size_of(contender.output)
            remove(contender.output)
    return outcome
