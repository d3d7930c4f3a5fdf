# Approximate jobs: timed runs against the exact job, and the coverage of the intervals.

from harness.experiments.approx import trial as approx_trial
from harness.experiments.approx import workloads as approx_workloads
from harness.design import HEADLINE_CLUSTER
from harness.seeds import seeds

APPROX = config["approx"]
APPROX_DATA = f"{DESIGN.data_dir}/approx/{{subject}}/lines{{lines}}-seed{{seed}}"
APPROX_SEEDS = seeds(config["seed"], APPROX["repeats"])
APPROX_TRIAL = f"{RESULTS}/trials/approx/{{cluster}}.json"
APPROX_INPUTS = {
    cluster: [
        {**given, "folders": [APPROX_DATA.format(**given, seed=n) for n in APPROX_SEEDS]}
        for given in inputs
    ]
    for cluster, inputs in approx_workloads.sessions(
        config, DESIGN.all_subjects, HEADLINE_CLUSTER
    ).items()
}
APPROX_TRIALS = expand(APPROX_TRIAL, cluster=APPROX_INPUTS)

measured("approx", APPROX_TRIALS, DESIGN.all_subjects)
measured("coverage")


rule generate_clean:
    input:
        lambda wildcards: code_of(approx_workloads.module_of(wildcards.subject)),
        lambda wildcards: generator_code(approx_workloads.load(wildcards.subject).data),
    output:
        manifest=f"{APPROX_DATA}/_manifest.json",
    log:
        text=f"{RESULTS}/logs/generate/approx/{{subject}}/{{lines}}-{{seed}}.log",
    wildcard_constraints:
        lines=r"\d+",
        seed=r"\d+",
    priority: BEFORE_TIMED
    threads: 4
    params:
        recipe=lambda wildcards: {
            "lines": int(wildcards.lines),
            "seed": int(wildcards.seed),
            "faults": 0,
        },
    run:
        spec, folder = (
            approx_workloads.load(wildcards.subject).data,
            Path(output.manifest).parent,
        )
        generation.generate(
            wildcards.subject, spec, folder, log.text, workers=threads, **params.recipe
        )


rule run_approx:
    input:
        lambda wildcards: [
            f"{folder}/_manifest.json"
            for given in APPROX_INPUTS[wildcards.cluster]
            for folder in given["folders"]
        ],
        lambda wildcards: code_of(
            *(
                approx_workloads.module_of(given["subject"])
                for given in APPROX_INPUTS[wildcards.cluster]
            )
        ),
        code_of("harness.experiments.approx.trial"),
    output:
        trial=APPROX_TRIAL,
    log:
        text=f"{RESULTS}/logs/run/approx/{{cluster}}.log",
    priority: TIMED
    threads: TIMED_THREADS
    resources:
        spark=1,
    params:
        trial=lambda wildcards: {
            "cluster_name": wildcards.cluster,
            "cluster": DESIGN.cluster(wildcards.cluster),
            "inputs": APPROX_INPUTS[wildcards.cluster],
            "warm_up": APPROX["warm_up"],
            "partitions": config["partitions"],
            "seed": config["seed"],
        },
    run:
        on_spark(
            params.trial["cluster"],
            "harness.experiments.approx.trial",
            log.text,
            trial=params.trial,
            output=output.trial,
        )


rule aggregate_approx:
    input:
        harness_code_of("harness.aggregate"),
        trials=APPROX_TRIALS,
    output:
        table=f"{RESULTS}/approx.csv",
    log:
        f"{RESULTS}/logs/aggregate/approx.log",
    run:
        aggregate.write_rows(input.trials, approx_trial.COLUMNS, output.table)


rule count_coverage:
    input:
        code_of("harness.experiments.approx.coverage"),
    output:
        table=f"{RESULTS}/coverage.csv",
    log:
        text=f"{RESULTS}/logs/coverage.log",
    threads: 8
    params:
        settings={**APPROX["coverage"], "seed": config["seed"]},
    run:
        launch(
            "harness.experiments.approx.coverage",
            log.text,
            output=output.table,
            workers=threads,
            **params.settings,
        )
