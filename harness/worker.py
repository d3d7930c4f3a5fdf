"""Run the step on each line of standard input. `launch.SharedProcess` starts this module."""

import json
import runpy
import sys
import traceback

from harness.clusters import keeping_sessions
from harness.launch import STATUS_MARK


def run_step(module: str, *arguments: str) -> int:
    sys.argv = [module, *arguments]
    # As `python -m` does, run the module anew even if an earlier step has imported it.
    imported = sys.modules.pop(module, None)
    try:
        runpy.run_module(module, run_name="__main__", alter_sys=True)
    except SystemExit as stop:
        if isinstance(stop.code, str):
            print(stop.code)
        return 1 if stop.code else 0
    except Exception:
        traceback.print_exc()
        return 1
    finally:
        if imported:
            sys.modules[module] = imported
    return 0


def main() -> None:
    with keeping_sessions():
        for line in sys.stdin:
            print(f"{STATUS_MARK.decode()}{run_step(*json.loads(line))}")


if __name__ == "__main__":
    main()
