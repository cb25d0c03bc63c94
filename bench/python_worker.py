"""Does tasks for the harness inside a warm process. See contenders.py.

The tasks named ENGINE_... are in ENGINE_tasks.py, so that a process imports only its own engine.
"""

import importlib
import json
import sys
import time


def main() -> None:
    for line in sys.stdin:
        request = json.loads(line)
        engine, name = request["task"].split("_", 1)
        task = getattr(importlib.import_module(f"bench.{engine}_tasks"), name)
        start = time.perf_counter()
        rows = task(**request["arguments"]) or []
        seconds = time.perf_counter() - start
        print(json.dumps({"seconds": seconds, "rows": rows}, default=str), flush=True)


if __name__ == "__main__":
    main()
