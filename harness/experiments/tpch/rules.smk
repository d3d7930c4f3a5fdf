# The TPC-H experiment, from its tables to its result file.

TPCH = config["tpch"]
TPCH_DATA = f"{DESIGN.data_dir}/tpch/scale{TPCH['scale']}"
TPCH_TRIAL = f"{RESULTS}/trials/tpch/local.json"
TPCH_JUDGED = f"{RESULTS}/judged/tpch.json"
TPCH_BASELINE = methods.ROLES.baseline
TPCH_METHODS = methods.in_order(
    {methods.PLAIN_JOB, *TPCH.get("methods", [methods.ROLES.ours])} - {TPCH_BASELINE}
)

measured("tpch", [TPCH_TRIAL])


rule generate_tpch:
    input:
        code_of("harness.experiments.tpch.data"),
    output:
        f"{TPCH_DATA}/manifest.json",
    log:
        text=f"{RESULTS}/logs/generate/tpch.log",
    threads: 4
    resources:
        spark=1,
    params:
        recipe={key: TPCH[key] for key in ("queries", "scale", "parts")},
        seed=config["seed"],
        cluster=DESIGN.cluster("local"),
    run:
        on_spark(
            params.cluster,
            "harness.experiments.tpch.data",
            log.text,
            folder=TPCH_DATA,
            seed=params.seed,
            cluster=params.cluster,
            **params.recipe,
        )


rule run_tpch:
    input:
        rules.generate_tpch.output,
        code_of(
            "harness.experiments.tpch.trial",
            "rowsift.sql.backend",
            *methods.modules_of([*TPCH_METHODS, TPCH_BASELINE]),
        ),
    output:
        trial=TPCH_TRIAL,
    log:
        text=f"{RESULTS}/logs/run/tpch.log",
    threads: TIMED_THREADS
    resources:
        spark=1,
    params:
        trial={
            **{key: TPCH[key] for key in ("scale", "queries", "repeats", "dd_timeout_s")},
            "methods": TPCH_METHODS,
            "baseline": TPCH_BASELINE,
            "folder": TPCH_DATA,
            "timeout_s": config["timeout_s"],
            "cluster_name": "local",
            "cluster": DESIGN.cluster("local"),
        },
    run:
        on_spark(
            params.trial["cluster"],
            "harness.experiments.tpch.trial",
            log.text,
            trial=params.trial,
            output=output.trial,
        )


rule check_tpch:
    input:
        rules.generate_tpch.output,
        code_of("harness.experiments.tpch.check"),
        trial=TPCH_TRIAL,
    output:
        judged=TPCH_JUDGED,
    log:
        text=f"{RESULTS}/logs/check/tpch.log",
    resources:
        spark=1,
    params:
        cluster=DESIGN.cluster("local"),
    run:
        on_spark(
            params.cluster,
            "harness.experiments.tpch.check",
            log.text,
            cluster=params.cluster,
            trial_file=input.trial,
            output=output.judged,
        )


rule aggregate_tpch:
    input:
        harness_code_of("harness.aggregate"),
        judged=TPCH_JUDGED,
    output:
        table=f"{RESULTS}/tpch.csv",
    log:
        f"{RESULTS}/logs/aggregate/tpch.log",
    run:
        aggregate.write_results([input.judged], output.table, extra_columns=["actions"])
