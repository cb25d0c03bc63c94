"""Figures as lines for a terminal, and as the tables and chart of docs/benchmarks.md."""

import math
from collections.abc import Iterable, Iterator
from html import escape
from pathlib import Path

from .race import Outcome, Timing
from .results import Results
from .workloads import GROUPS, Workload

BEGIN, END = "<!-- `make bench-docs` writes from here -->", "<!-- to here -->"


def duration(seconds: float) -> str:
    ms = seconds * 1000
    return f"{ms:,.{0 if ms >= 100 else 1 if ms >= 10 else 2}f} ms"


def timed(timing: Timing) -> str:
    """The median, and half the range of the runs as a share of it."""
    if timing.error or not timing.seconds:
        return "failed"
    spread = (max(timing.seconds) - min(timing.seconds)) / 2 / timing.median
    return duration(timing.median) + (f" ±{spread:.0%}" if len(timing.seconds) > 1 else "")


def megabytes(size: int) -> str:
    return f"{size / 1e6:,.{0 if size >= 1e8 else 1 if size >= 1e6 else 2}f} MB"


def floored(ratio: float) -> str:
    """So that a missed target never prints as met."""
    return f"{math.floor(ratio * 100) / 100:.2f}x"


def goal(workload: Workload, outcome: Outcome) -> str:
    return f"{workload.target:.2g}x" + ", missed" * (outcome.ratio < workload.target)


def terminal_lines(workload: Workload, outcome: Outcome) -> Iterator[str]:
    if outcome.fault:
        yield f"{workload.name:24} FAULT: {outcome.fault}"
        return
    yield f"{workload.name:24} {floored(outcome.ratio)}  (target {goal(workload, outcome)})"
    for timing in [outcome.ours, *sorted(outcome.timings[1:], key=lambda timing: timing.median)]:
        wrote = f"  wrote {megabytes(timing.output_bytes)}" if timing.output_bytes else ""
        reason = " " + timing.error.strip().split("\n")[-1] if timing.error else ""
        peak = megabytes(timing.peak_bytes)
        yield f"    {timing.name:20} {timed(timing):>18}  peak {peak:>9}{wrote}{reason}"


def table(header: str, rows: Iterable[Iterable[str]]) -> str:
    names = header.split("|")
    rule = ["---" if name in ("Work", "Fastest rival", "By") else "--:" for name in names]
    return "\n".join("| " + " | ".join(cells) + " |" for cells in [names, rule, *rows])


def time_row(workload: Workload, outcome: Outcome) -> list[str]:
    rival = outcome.best_rival
    return [
        workload.title,
        timed(outcome.ours),
        rival.name,
        timed(rival),
        f"**{floored(outcome.ratio)}**",
        goal(workload, outcome),
        f"{megabytes(outcome.ours.peak_bytes)} / {megabytes(rival.peak_bytes)}",
    ]


def size_row(workload: Workload, outcome: Outcome) -> list[str]:
    ours = outcome.ours.output_bytes
    finished = [timing for timing in outcome.timings[1:] if not timing.error]
    least = min(finished, key=lambda timing: timing.output_bytes)
    ratio = floored(least.output_bytes / ours)
    return [workload.title, megabytes(ours), least.name, megabytes(least.output_bytes), ratio]


def measured(results: Results, group: str) -> list[tuple[Workload, Outcome]]:
    return [(w, results.outcomes[w.name]) for w in GROUPS[group][1] if w.name in results.outcomes]


def markdown(results: Results) -> str:
    conditions = "; ".join(f"{name}: {value}" for name, value in results.conditions.items())
    parts = [conditions + ".", "![Ratios of the main table](benchmarks.svg)"]
    header = "Work|libcol|Fastest rival|Its time|Ratio|Target|Peak memory, ours / its"
    for group, (title, _) in GROUPS.items():
        if rows := [time_row(*each) for each in measured(results, group)]:
            parts += [f"### {title}", table(header, rows)]
    loads = [
        size_row(workload, outcome)
        for group in ("main", "data", "shapes", "codecs")
        for workload, outcome in measured(results, group)
        if workload.name.startswith("load-")
    ]
    parts += ["### File sizes", table("Work|libcol|By|Smallest Parquet|Ratio", loads)]
    return "\n\n".join(parts)


def chart(rows: list[tuple[Workload, Outcome]]) -> str:
    """A bar for each ratio. The scale is logarithmic, so a loss is as long as an equal win."""
    left, right, top, step = 310, 640, 56, 26
    ratios = [outcome.ratio for _, outcome in rows]
    low, high = math.floor(math.log2(min(*ratios, 1))), math.ceil(math.log2(max(*ratios, 4)))
    bottom = top + step * len(rows)

    def x(ratio: float) -> float:
        return round(left + (right - left) * (math.log2(ratio) - low) / (high - low), 1)

    def text(x: float, y: float, anchor: str, words: str) -> str:
        return f'<text x="{x}" y="{y}" text-anchor="{anchor}">{escape(words)}</text>'

    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="820" height="{bottom + 30}"'
        ' font-family="sans-serif" font-size="13" fill="#1f2328">',
        '<rect width="100%" height="100%" fill="#fff"/>',
        text(
            410, 28, "middle", "The fastest peer's time over libcol's. A black tick is the target."
        ),
    ]
    for ratio in (2.0**power for power in range(low, high + 1)):
        colour = "#57606a" if ratio == 1 else "#d8dee4"
        parts.append(f'<path d="M{x(ratio)} {top - 6}V{bottom}" stroke="{colour}"/>')
        parts.append(text(x(ratio), bottom + 18, "middle", f"{ratio:g}x"))
    for i, (workload, outcome) in enumerate(rows):
        y, ratio = top + step * i, outcome.ratio
        colour = "#0969da" if ratio >= workload.target else "#8cb8ee" if ratio >= 1 else "#d1590a"
        parts += [
            text(left - 12, y + 13, "end", workload.title.replace("`", "")),
            f'<path d="M{x(1)} {y + 8}H{x(ratio)}" stroke="{colour}" stroke-width="16"/>',
            f'<path d="M{x(workload.target)} {y - 2}v20" stroke="#000" stroke-width="2"/>',
            text(right + 14, y + 13, "start", f"{floored(ratio)} {outcome.best_rival.name}"),
        ]
    return "\n".join([*parts, "</svg>\n"])


def write_page(results: Results, page: Path) -> None:
    faults = [name for name, outcome in results.outcomes.items() if outcome.fault]
    if faults:
        raise SystemExit(f"Run these again, as they failed or were wrong: {' '.join(faults)}")
    if not measured(results, "main"):
        raise SystemExit("The results have none of the main table: run `make bench` first.")
    before, after = page.read_text().split(BEGIN)[0], page.read_text().split(END)[1]
    page.write_text(f"{before}{BEGIN}\n\n{markdown(results)}\n\n{END}{after}")
    page.with_suffix(".svg").write_text(chart(measured(results, "main")))
