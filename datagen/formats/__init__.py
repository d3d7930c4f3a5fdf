"""One generator of clean lines per input format.

Each module has `draw(rng, chunk) -> Column`: one line for each place in the range `chunk`, with
all randomness taken from `rng`.
"""
