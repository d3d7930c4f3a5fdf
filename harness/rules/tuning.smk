# Anti-patterns and tuning advice: three paired experiments, from their data to their result files.

from harness.tuning import results as tuning_results

TUNING = config["tuning"]
TUNING_DATA = f"{DESIGN.data_dir}/tuning"
TUNING_TRIAL = f"{RESULTS}/trials/tuning/{{part}}.json"
TUNING_PARTS = ["round_trip", "pushdown", "variants"]
TUNING_SOURCES = {f"tuning_{part}": [f"tuning_{part}"] for part in TUNING_PARTS}

experiment(
    "tuning",
    tables={**TUNING_SOURCES, "tuning_targets": list(TUNING_SOURCES)},
    figures=TUNING_SOURCES,
    trials=expand(TUNING_TRIAL, part=TUNING_PARTS),
)


rule generate_tuning:
    input:
        harness_sources("tuning/data"),
    output:
        f"{TUNING_DATA}/manifest.json",
    log:
        text=f"{RESULTS}/logs/generate/tuning.log",
    params:
        recipe={
            "seed": config["seed"],
            "part_lines": TUNING["part_lines"],
            "part_count": max(*TUNING["round_trip"]["parts"], TUNING["variants"]["parts"]),
            "table_rows": TUNING["pushdown"]["rows"],
        },
    run:
        launch("harness.tuning.data", log.text, folder=TUNING_DATA, **params.recipe)


rule run_tuning:
    input:
        rules.generate_tuning.output,
        harness_sources("tuning/{part}", "tuning/jobs", "tuning/timing", "tuning/trial"),
        measurement_sources(),
    output:
        trial=TUNING_TRIAL,
    log:
        text=f"{RESULTS}/logs/run/tuning/{{part}}.log",
    wildcard_constraints:
        part="|".join(TUNING_PARTS),
    threads: workflow.cores
    params:
        trial=lambda wildcards: {
            "folder": TUNING_DATA,
            "cluster_name": TUNING[wildcards.part]["cluster"],
            "cluster": DESIGN.cluster(TUNING[wildcards.part]["cluster"]),
            "repeats": TUNING[wildcards.part]["repeats"],
            "timeout_s": TUNING["timeout_s"],
            "settings": TUNING[wildcards.part],
        },
    run:
        step = f"harness.tuning.{wildcards.part}"
        launch(step, log.text, trial=params.trial, output=output.trial)


rule aggregate_tuning:
    input:
        harness_sources("aggregate", "tuning/results"),
        trial=TUNING_TRIAL,
    output:
        table=f"{RESULTS}/tuning_{{part}}.csv",
    log:
        f"{RESULTS}/logs/aggregate/tuning_{{part}}.log",
    wildcard_constraints:
        part="|".join(TUNING_PARTS),
    run:
        tuning_results.write_results(wildcards.part, input.trial, output.table)
