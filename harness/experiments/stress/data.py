"""Write a CSV file of sales, in which some seeded rows have a bad amount."""

from pathlib import Path
from random import Random

SHOPS = 100


def write_sales(
    file: Path, rows: int, columns: int, bad: int, bad_amount: str, has_header: bool, seed: int
) -> set[int]:
    """Give the line numbers of the bad rows, from 1. Columns past the third hold digits."""
    random = Random(seed)
    planted = set(random.sample(range(rows), bad))
    extra = [f"field{number}" for number in range(3, columns)]
    with file.open("w", encoding="utf-8") as lines:
        if has_header:
            print("id", "shop", "amount", *extra, sep=",", file=lines)
        for row in range(rows):
            amount = bad_amount if row in planted else random.randrange(1, 1000)
            digits = random.choices("0123456789", k=len(extra))
            print(row, f"shop{random.randrange(SHOPS)}", amount, *digits, sep=",", file=lines)
    return {row + 1 + has_header for row in planted}
