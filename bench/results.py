"""Figures as JSON. Runs on the same machine and settings add up, workload by workload."""

import json
import os
import platform
import re
from dataclasses import asdict, dataclass, field
from pathlib import Path

from .race import Outcome, Timing


@dataclass
class Results:
    conditions: dict[str, str]
    outcomes: dict[str, Outcome] = field(default_factory=dict)

    def save(self, path: Path) -> None:
        path.write_text(json.dumps(asdict(self), indent=1) + "\n")

    @staticmethod
    def load(path: Path) -> "Results":
        saved = json.loads(path.read_text())
        outcomes = {
            name: Outcome([Timing(**timing) for timing in outcome["timings"]], outcome["fault"])
            for name, outcome in saved["outcomes"].items()
        }
        return Results(saved["conditions"], outcomes)


def describe_conditions(threads: int, scale: float, runs: int) -> dict[str, str]:
    info = Path("/proc/cpuinfo").read_text()
    model = re.search(r"model name\s*: (.*)", info)
    vectors = [name for name in ("avx2", "avx512bw", "asimd") if re.search(rf"\b{name}\b", info)]
    conditions = {
        "CPU": f"{model[1] if model else platform.machine()} ({', '.join(vectors)})",
        "threads": str(threads),
        "compiler": os.environ.get("COMPILER", "unknown"),
        "runs": str(runs),
    }
    if scale != 1:
        conditions["scale"] = str(scale)
    if "COL_CPU" in os.environ:
        conditions["COL_CPU"] = os.environ["COL_CPU"]
    return conditions
