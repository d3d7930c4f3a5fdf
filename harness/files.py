"""Write result files whole or not at all."""

import json
from pathlib import Path
from typing import Any


def write_text(path: str | Path, text: str) -> None:
    draft = Path(f"{path}.tmp")
    draft.parent.mkdir(parents=True, exist_ok=True)
    draft.write_text(text, encoding="utf-8")
    draft.replace(path)


def write_json(path: str | Path, value: Any) -> None:
    write_text(path, json.dumps(value, indent=1) + "\n")


def read_json(path: str | Path) -> Any:
    return json.loads(Path(path).read_text(encoding="utf-8"))
