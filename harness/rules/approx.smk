# Approximate jobs: timed runs against the exact job, and the coverage of the intervals.

from harness.approx import trial as approx_trial
from harness.approx import workloads as approx_workloads
from harness.design import HEADLINE_CLUSTER

APPROX = config["approx"]
APPROX_DATA = f"{DESIGN.data_dir}/approx/{{subject}}/lines{{lines}}"
APPROX_TRIAL = f"{RESULTS}/trials/approx/{{cluster}}.json"
APPROX_INPUTS = {
    cluster: [{**given, "folder": APPROX_DATA.format(**given)} for given in inputs]
    for cluster, inputs in approx_workloads.sessions(config, HEADLINE_CLUSTER).items()
}
APPROX_TRIALS = expand(APPROX_TRIAL, cluster=APPROX_INPUTS)

experiment(
    "approx",
    tables={
        "approx": ["approx"],
        "approx_sizes": ["approx"],
        "approx_clusters": ["approx"],
        "coverage": ["coverage"],
        "approx_targets": ["approx", "coverage"],
    },
    figures={"approx_error": ["approx"], "approx_sizes": ["approx"], "coverage": ["coverage"]},
    trials=APPROX_TRIALS,
)


rule generate_clean:
    input:
        lambda wildcards: approx_workloads.load(wildcards.subject).sources,
    output:
        manifest=f"{APPROX_DATA}/_manifest.json",
    log:
        f"{RESULTS}/logs/generate/approx/{{subject}}/{{lines}}.log",
    wildcard_constraints:
        lines=r"\d+",
    threads: 4
    params:
        recipe=lambda wildcards: {
            "lines": int(wildcards.lines),
            "seed": config["seed"],
            "faults": 0,
        },
    run:
        spec, folder = (
            approx_workloads.load(wildcards.subject).data,
            Path(output.manifest).parent,
        )
        datagen.generate(spec, folder, workers=threads, **params.recipe)


rule run_approx:
    input:
        lambda wildcards: [
            f"{given['folder']}/_manifest.json" for given in APPROX_INPUTS[wildcards.cluster]
        ],
        harness_sources(
            *(f"approx/{m}" for m in ("accuracy", "annealing", "logs", "trial", "workloads"))
        ),
        measurement_sources(),
    output:
        trial=APPROX_TRIAL,
    log:
        text=f"{RESULTS}/logs/run/approx/{{cluster}}.log",
    threads: workflow.cores
    params:
        trial=lambda wildcards: {
            "cluster_name": wildcards.cluster,
            "cluster": DESIGN.cluster(wildcards.cluster),
            "inputs": APPROX_INPUTS[wildcards.cluster],
            "repeats": APPROX["repeats"],
            "warm_up": APPROX["warm_up"],
            "partitions": config["partitions"],
            "seed": config["seed"],
        },
    run:
        launch("harness.approx.trial", log.text, trial=params.trial, output=output.trial)


rule aggregate_approx:
    input:
        harness_sources("aggregate"),
        trials=APPROX_TRIALS,
    output:
        table=f"{RESULTS}/approx.csv",
    log:
        f"{RESULTS}/logs/aggregate/approx.log",
    run:
        aggregate.write_rows(input.trials, approx_trial.COLUMNS, output.table)


rule count_coverage:
    input:
        harness_sources("approx/coverage", "approx/populations"),
        library_sources("approx"),
    output:
        table=f"{RESULTS}/coverage.csv",
    log:
        text=f"{RESULTS}/logs/coverage.log",
    threads: 8
    params:
        settings={**APPROX["coverage"], "seed": config["seed"]},
    run:
        launch(
            "harness.approx.coverage",
            log.text,
            output=output.table,
            workers=threads,
            **params.settings,
        )
