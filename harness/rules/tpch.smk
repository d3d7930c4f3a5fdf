# The TPC-H experiment, from its tables to its result file.

TPCH = config["tpch"]
TPCH_DATA = f"{DESIGN.data_dir}/tpch/scale{TPCH['scale']}"

experiment("tpch", tables={"tpch": ["tpch"]}, figures={"tpch": ["tpch"]}, trials=[TPCH_TRIAL])


rule generate_tpch:
    input:
        tpch_sources("data", "parquet"),
    output:
        f"{TPCH_DATA}/manifest.json",
    log:
        text=f"{RESULTS}/logs/generate/tpch.log",
    threads: 4
    params:
        recipe={key: TPCH[key] for key in ("queries", "scale", "parts")},
        seed=config["seed"],
        cluster=DESIGN.cluster("local"),
    run:
        launch(
            "harness.tpch.data",
            log.text,
            folder=TPCH_DATA,
            seed=params.seed,
            cluster=params.cluster,
            **params.recipe,
        )


rule run_tpch:
    input:
        rules.generate_tpch.output,
        tpch_sources("plain", "trial"),
        measurement_sources(),
    output:
        trial=TPCH_TRIAL,
    log:
        text=f"{RESULTS}/logs/run/tpch.log",
    threads: workflow.cores
    params:
        trial={
            **{key: TPCH[key] for key in ("scale", "queries", "repeats", "dd_timeout_s")},
            "folder": TPCH_DATA,
            "timeout_s": config["timeout_s"],
            "cluster_name": "local",
            "cluster": DESIGN.cluster("local"),
        },
    run:
        launch("harness.tpch.trial", log.text, trial=params.trial, output=output.trial)


rule check_tpch:
    input:
        rules.generate_tpch.output,
        tpch_sources("check", "judge", "parquet", "plain"),
        trial=TPCH_TRIAL,
    output:
        judged=TPCH_JUDGED,
    log:
        text=f"{RESULTS}/logs/check/tpch.log",
    params:
        cluster=DESIGN.cluster("local"),
    run:
        launch(
            "harness.tpch.check",
            log.text,
            cluster=params.cluster,
            trial_file=input.trial,
            output=output.judged,
        )


rule aggregate_tpch:
    input:
        harness_sources("aggregate"),
        judged=TPCH_JUDGED,
    output:
        table=f"{RESULTS}/tpch.csv",
    log:
        f"{RESULTS}/logs/aggregate/tpch.log",
    run:
        aggregate.write_results("tpch", [input.judged], [], output.table)
