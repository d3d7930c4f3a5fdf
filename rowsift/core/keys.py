"""A key as it is typed after `--key`."""

import ast
from collections.abc import Container
from contextlib import suppress
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class TypedKey:
    """The keys that a word can mean. 2014 may be a number or text: the shell drops the quotes."""

    readings: tuple[Any, ...]
    """The Python literal, if the word is one, and then the word itself."""

    @staticmethod
    def of(word: str) -> "TypedKey":
        with suppress(SyntaxError, TypeError, ValueError):
            return TypedKey((ast.literal_eval(word), word))
        return TypedKey((word,))

    def among(self, keys: Container[Any]) -> list[Any]:
        """The readings that are among the keys. If there are none, the first, to name it by."""
        return [key for key in self.readings if key in keys] or [self.readings[0]]
