# What each target consists of, what it was measured on, and whether its answers are right.

from harness import environment_file
from harness.files import write_json

RECORD = f"{RESULTS}/environments/{{result}}.json"

for result, owner in catalog.result_owners().items():
    if result not in ORIGINS:
        sys.exit(f"Bad experiment: {owner}/rules.smk: it does not call measured({result!r})")


def is_needed(result):
    """Whether a run of all the experiments measures this result file."""
    return bool(ORIGINS[result].subjects) or not DESIGN.has_chosen_subjects


def outputs_of(target, outputs):
    if target == "all":
        return [output for output in outputs.values() if all(map(is_needed, output.results))]
    return [output for output in outputs.values() if output.experiment == target]


def results_of(target):
    if target == "all":
        return list(filter(is_needed, ORIGINS))
    outputs = outputs_of(target, TABLES) + outputs_of(target, FIGURES)
    read = {result for output in outputs for result in output.results}
    return sorted({*read, *EXPERIMENTS[target].results})


def files_of(target):
    tables, figures = ([o.name for o in outputs_of(target, kind)] for kind in (TABLES, FIGURES))
    files = expand(TABLE_FILES, name=tables) + expand(FIGURE_FILES, name=figures)
    if target == "all":
        return [*files, f"{RESULTS}/environment.json"]
    return files + expand(RECORD, result=results_of(target))


rule record_environment:
    input:
        f"{RESULTS}/{{result}}.csv",
        trials=lambda wildcards: ORIGINS[wildcards.result].trials,
    output:
        record=RECORD,
    log:
        f"{RESULTS}/logs/environments/{{result}}.log",
    run:
        environment_file.write_record(wildcards.result, input.trials, output.record)


rule environment:
    input:
        records=expand(RECORD, result=results_of("all")),
    output:
        environment=report(
            f"{RESULTS}/environment.json",
            caption="../report/environment.rst",
            category="environment",
        ),
    log:
        f"{RESULTS}/logs/aggregate/environment.log",
    run:
        write_json(output.environment, environment_file.merged(input.records))


# It comes last, so that the tables show the row of a wrong answer or an error.
rule verify:
    input:
        lambda wildcards: files_of(wildcards.target),
        results=lambda wildcards: result_files(results_of(wildcards.target)),
    output:
        touch(f"{RESULTS}/verified/{{target}}"),
    log:
        f"{RESULTS}/logs/verify/{{target}}.log",
    run:
        if problems := aggregate.problems(input.results):
            raise WorkflowError("Wrong answers or errors:", *problems)
