# What each target was measured on, and whether its answers are right.

from harness import environment_file
from harness.files import write_json

for result, owner in catalog.result_owners().items():
    if result not in ORIGINS:
        sys.exit(f"Bad experiment: {owner}/rules.smk: it does not call measured({result!r})")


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
        text=f"{RESULTS}/logs/verify/{{target}}.log",
    run:
        if problems := aggregate.logged_problems(input.results, log.text):
            raise WorkflowError("Wrong answers or errors:", *problems)
