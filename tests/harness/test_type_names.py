import re
from collections import Counter

from project_copy import ROOT


def test_no_type_name_is_defined_twice():
    packages = ("rowsift", "harness", "datagen", "subjects")
    files = [f for top in packages for f in ROOT.glob(f"{top}/**/*.py")]
    names = Counter(n for f in files for n in re.findall(r"^class (\w+)", f.read_text(), re.M))
    assert [name for name, times in names.items() if times > 1] == []
