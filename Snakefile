# generate -> run -> check -> aggregate -> tables and figures -> verify. See docs/reproducing.md.

import os
import shlex
import sys

sys.path.insert(0, workflow.basedir)

from harness import catalog
from harness.config import ConfigError, load_config
from harness.design import StudyDesign

try:
    EXPERIMENTS = catalog.experiments()
    catalog.check_builders()
    config = load_config(config)
    DESIGN = StudyDesign(config)
except (catalog.CatalogError, ConfigError) as mistake:
    sys.exit(str(mistake))

RESULTS = f"results/{config['size']}"
FIGURE_FOLDER = f"paper_figures/{config['size']}"
DEFAULT_TARGETS = config["default_targets"] or list(EXPERIMENTS)

# In a shell command, `python` is Snakemake's own, whether or not its environment is active.
shell.prefix(f"set -euo pipefail; PATH={shlex.quote(os.path.dirname(sys.executable))}:$PATH; ")


report: "harness/report/study.rst"


include: "harness/rules/schedule.smk"
include: "harness/rules/common.smk"
include: "harness/rules/comparison_files.smk"
include: "harness/rules/comparison.smk"
include: "harness/rules/query_files.smk"


for rules_file in (experiment.folder / "rules.smk" for experiment in EXPERIMENTS.values()):
    if rules_file.exists():

        include: rules_file


include: "harness/rules/queries.smk"
include: "harness/rules/target_files.smk"
include: "harness/rules/present.smk"
include: "harness/rules/verify.smk"
include: "harness/rules/progress.smk"


NOTICES = "".join(f"{notice}\n" for notice in [*DESIGN.notices(), *methods.notices()])
sys.stderr.write(NOTICES)


# Under Snakemake's limit on jobs per second, each job that ends wakes the scheduler once more in
# every later second. That takes processor time from the timed jobs, and no option turns it off.
onstart:
    if workflow.local_exec:
        workflow.scheduler.job_rate_limiter = None
        show_progress()


# Again, since the first time has scrolled out of sight by now.
onsuccess:
    show_headline()
    sys.stderr.write(NOTICES)


rule all:
    default_target: True
    input:
        f"{RESULTS}/verified/all",


# Each experiment is also a target. `snakemake --list-target-rules` names them.
for target in EXPERIMENTS:

    rule:
        name:
            target
        input:
            f"{RESULTS}/verified/{target}",
