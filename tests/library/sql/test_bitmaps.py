"""Addresses that reach the driver as words of 64 bits."""

from rowsift.sql.bitmaps import from_words


def test_words_give_their_set_bits():
    far = 1 << 50
    assert list(from_words([(1, -(2**63) + 1), (far, 0b110, "more")])) == [
        *(64, 127),
        *(far * 64 + 1, far * 64 + 2),
    ]
    assert not from_words([])
