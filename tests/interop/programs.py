"""Our tools and liborc's, as functions that return what they print."""

import json
import os
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BIN = Path(os.environ.get("COL_BIN", ROOT / "build/bin"))


class Failed(AssertionError):
    def __init__(self, done):
        self.status, self.message = done.returncode, done.stderr.decode(errors="replace")
        super().__init__(f"{done.args}: exit status {self.status}: {self.message}")


def run(*command, stdin=""):
    """Standard output, with line ends as they were. Raises Failed unless the status is 0."""
    command = [str(word) for word in command]
    done = subprocess.run(command, input=stdin.encode(), capture_output=True, timeout=600)
    if done.returncode != 0:
        raise Failed(done)
    return done.stdout.decode(errors="surrogateescape")


def colconvert(*arguments, stdin=""):
    return run(BIN / "colconvert", *arguments, stdin=stdin)


def coldump(*arguments):
    return run(BIN / "coldump", *arguments)


def colquery(*arguments, stdin=""):
    return run(BIN / "colquery", *arguments, stdin=stdin)


def json_lines(text, **options):
    # Not splitlines, which also breaks at characters that JSON leaves unescaped.
    return [json.loads(line, strict=False, **options) for line in text.split("\n") if line]


def query_rows(sql, *options):
    """The result of a statement, as a dict for each row."""
    return json_lines(colquery("--format", "jsonl", *options, sql))
