# generate -> run -> check -> aggregate -> tables and figures -> verify. See docs/reproducing.md.

import os
import shlex
import sys

sys.path.insert(0, workflow.basedir)

from harness.config import ConfigError, load_config
from harness.design import Design

try:
    config = load_config(config)
except ConfigError as mistake:
    sys.exit(str(mistake))

DESIGN = Design(config)
RESULTS = f"results/{config['size']}"
FIGURES = f"paper_figures/{config['size']}"

# In a shell command, `python` is Snakemake's own, whether or not its environment is active.
shell.prefix(f"set -euo pipefail; PATH={shlex.quote(os.path.dirname(sys.executable))}:$PATH; ")


report: "harness/report/study.rst"


include: "harness/rules/common.smk"
include: "harness/rules/measure.smk"
include: "harness/rules/tpch.smk"
include: "harness/rules/approx.smk"
include: "harness/rules/workflows.smk"
include: "harness/rules/tuning.smk"
include: "harness/rules/interactive.smk"
include: "harness/rules/present.smk"
include: "harness/rules/verify.smk"


rule all:
    default_target: True
    input:
        f"{RESULTS}/verified/all",


# Each experiment is also a target. `snakemake --list-target-rules` names them.
for target in PRESENTED:

    rule:
        name:
            target
        input:
            f"{RESULTS}/verified/{target}",
