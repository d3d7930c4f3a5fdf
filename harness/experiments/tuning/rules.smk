# Anti-patterns and tuning advice: three paired experiments, from their data to their result files.

from harness.experiments.tuning import results as tuning_results
from harness.seeds import seeds

TUNING = config["tuning"]
TUNING_DATA = f"{DESIGN.data_dir}/tuning/seed{{seed}}"
TUNING_TRIAL = f"{RESULTS}/trials/tuning/{{part}}.json"
TUNING_PARTS = ["round_trip", "pushdown", "variants"]
TUNING_FOLDERS = {
    part: expand(TUNING_DATA, seed=seeds(config["seed"], TUNING[part]["repeats"]))
    for part in TUNING_PARTS
}

for part in TUNING_PARTS:
    measured(f"tuning_{part}", [TUNING_TRIAL.format(part=part)])


rule generate_tuning:
    input:
        code_of("harness.experiments.tuning.data"),
    output:
        manifest=f"{TUNING_DATA}/manifest.json",
    log:
        text=f"{RESULTS}/logs/generate/tuning/{{seed}}.log",
    wildcard_constraints:
        seed=r"\d+",
    priority: BEFORE_TIMED
    params:
        recipe={
            "part_lines": TUNING["part_lines"],
            "part_count": max(*TUNING["round_trip"]["parts"], TUNING["variants"]["parts"]),
            "table_rows": TUNING["pushdown"]["rows"],
        },
    run:
        where = {"folder": str(Path(output.manifest).parent), "seed": int(wildcards.seed)}
        launch("harness.experiments.tuning.data", log.text, **where, **params.recipe)


rule run_tuning:
    input:
        lambda wildcards: [f"{f}/manifest.json" for f in TUNING_FOLDERS[wildcards.part]],
        lambda wildcards: code_of(f"harness.experiments.tuning.{wildcards.part}"),
    output:
        trial=TUNING_TRIAL,
    log:
        text=f"{RESULTS}/logs/run/tuning/{{part}}.log",
    wildcard_constraints:
        part="|".join(TUNING_PARTS),
    priority: TIMED
    threads: TIMED_THREADS
    resources:
        spark=1,
    params:
        trial=lambda wildcards: {
            "folders": TUNING_FOLDERS[wildcards.part],
            "cluster_name": TUNING[wildcards.part]["cluster"],
            "cluster": DESIGN.cluster(TUNING[wildcards.part]["cluster"]),
            "timeout_s": TUNING["timeout_s"],
            "settings": TUNING[wildcards.part],
        },
    run:
        step = f"harness.experiments.tuning.{wildcards.part}"
        arguments = {"trial": params.trial, "output": output.trial}
        if wildcards.part == "round_trip":  # It has a small driver of its own, and may end it.
            launch(step, log.text, **arguments)
        else:
            on_spark(params.trial["cluster"], step, log.text, **arguments)


rule aggregate_tuning:
    input:
        harness_code_of("harness.experiments.tuning.results"),
        trial=TUNING_TRIAL,
    output:
        table=f"{RESULTS}/tuning_{{part}}.csv",
    log:
        f"{RESULTS}/logs/aggregate/tuning_{{part}}.log",
    wildcard_constraints:
        part="|".join(TUNING_PARTS),
    run:
        tuning_results.write_results(wildcards.part, input.trial, output.table)
