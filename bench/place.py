"""Where a run finds programs and keeps files, and how large it is."""

import os
import shutil
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]


@dataclass(frozen=True)
class Place:
    build: Path
    cache: Path  # Generated text and the peers' files, kept between runs.
    scratch: Path  # Our files, which depend on the code under test, and timed outputs.
    threads: int
    scale: float

    def tool(self, name: str) -> str:
        return str(self.build / "bin" / name)

    def helper(self, name: str) -> str:
        return str(self.build / "bench" / name)


def remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def size_of(path: Path) -> int:
    return sum(p.stat().st_size for p in [path, *path.rglob("*")] if p.is_file())


def made_once(path: Path, make: Callable[[Path], object]) -> Path:
    """Has `make` write the file or folder unless it is there. An interrupted one is not kept."""
    if not path.exists():
        partial = path.with_name("partial-" + path.name)
        remove(partial)
        make(partial)
        partial.rename(path)
        os.sync()  # Or the kernel would write it back during a timed run.
    return path
