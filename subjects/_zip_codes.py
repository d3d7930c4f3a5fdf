"""The state of a US zip code, from the ranges of its first three digits."""

from bisect import bisect_right

# Where each state's ranges begin. Territories and military codes count with the range before them.
_STARTS = """
    000 NY  010 MA  028 RI  030 NH  039 ME  050 VT  060 CT  070 NJ  100 NY  150 PA  197 DE
    200 DC  206 MD  220 VA  247 WV  270 NC  290 SC  300 GA  320 FL  350 AL  370 TN  386 MS
    398 GA  400 KY  430 OH  460 IN  480 MI  500 IA  530 WI  550 MN  570 SD  580 ND  590 MT
    600 IL  630 MO  660 KS  680 NE  700 LA  716 AR  730 OK  750 TX  800 CO  820 WY  832 ID
    840 UT  850 AZ  870 NM  885 TX  889 NV  900 CA  967 HI  970 OR  980 WA  995 AK
"""
_PREFIXES, _STATES = _STARTS.split()[::2], _STARTS.split()[1::2]


def state_of(zip_code: str) -> str:
    return _STATES[bisect_right(_PREFIXES, zip_code) - 1]
