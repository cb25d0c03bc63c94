"""The command line. `make bench` runs it with the peers on the PATH."""

import argparse
import fnmatch
import hashlib
import os
import sys
import tempfile
import time
from pathlib import Path

from . import report
from .contenders import ContenderFailed
from .place import ROOT, Place, remove
from .race import Outcome, run_race
from .results import Results, describe_conditions
from .workloads import GROUPS, Workload


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="bench", description="Races libcol against its peers.")
    add = parser.add_argument
    add("names", nargs="*", help="groups, workloads or patterns such as 'load-*' (default: all)")
    add("--list", action="store_true", help="list the groups and their workloads")
    add("--docs", action="store_true", help="write docs/benchmarks.md from the saved results")
    add("--runs", type=int, default=5, help="timed runs after the warm-up (default: 5)")
    add("--threads", type=int, default=2, help="for every contender (default: 2)")
    add("--scale", type=float, default=1, help="multiplies the generated tables' rows")
    add("--build", type=Path, required=True)
    add("--cache", type=Path, required=True)
    add("--results", type=Path, help="default: BUILD/bench/results.json")
    return parser.parse_args()


def choose(names: list[str]) -> list[Workload]:
    chosen: dict[str, Workload] = {}
    for name in names or GROUPS:
        matches = {
            workload.name: workload
            for group, (_, workloads) in GROUPS.items()
            for workload in workloads
            if name == group or fnmatch.fnmatch(workload.name, name)
        }
        if not matches:
            raise SystemExit(f"No group or workload is called {name}. --list shows them.")
        chosen |= matches
    return list(chosen.values())


def data_folder(cache: Path, scale: float) -> Path:
    """Named for what the data depends on. Data from an older generator is removed."""
    sources = [
        *sorted(ROOT.glob("bench/generate/*")),
        ROOT / "bench/tables.py",
        ROOT / "mk/peers.mk",
    ]
    version = hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()[:8]
    for stale in cache.glob(f"scale-{scale:g}-*"):
        if not stale.name.endswith(version):
            remove(stale)
    folder = cache / f"scale-{scale:g}-{version}"
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def run(arguments: argparse.Namespace, saved: Path) -> int:
    workloads = choose(arguments.names)
    threads = min(arguments.threads, len(os.sched_getaffinity(0)))
    results = Results(describe_conditions(threads, arguments.scale, arguments.runs))
    if saved.exists() and Results.load(saved).conditions == results.conditions:
        results = Results.load(saved)
    print(*(f"{name}: {value}" for name, value in results.conditions.items()), "", sep="\n")

    start, cache = time.monotonic(), data_folder(arguments.cache, arguments.scale)
    with tempfile.TemporaryDirectory(prefix="scratch-", dir=arguments.cache) as scratch:
        place = Place(arguments.build.resolve(), cache, Path(scratch), threads, arguments.scale)
        for workload in workloads:
            try:
                outcome = run_race(workload.race(place), arguments.runs)
            except ContenderFailed as failure:
                outcome = Outcome([], f"its files could not be made: {failure}")
            print(*report.terminal_lines(workload, outcome), sep="\n", flush=True)
            results.outcomes[workload.name] = outcome
            results.save(saved)
    faults = [workload.name for workload in workloads if results.outcomes[workload.name].fault]
    print(f"\nTook {time.monotonic() - start:.0f} s. Figures are in {saved}, and data in {cache}.")
    if faults:
        print("Failed or wrong:", *faults, file=sys.stderr)
    return 1 if faults else 0


def main() -> int:
    arguments = parse_arguments()
    saved = arguments.results or arguments.build / "bench/results.json"
    if arguments.list:
        for group, (_, workloads) in GROUPS.items():
            print(f"{group}:", *(workload.name for workload in workloads))
    elif not arguments.docs:
        return run(arguments, saved)
    elif saved.exists():
        report.write_page(Results.load(saved), ROOT / "docs/benchmarks.md")
    else:
        raise SystemExit(f"There are no results in {saved}: run `make bench` first.")
    return 0


if __name__ == "__main__":
    sys.exit(main())
