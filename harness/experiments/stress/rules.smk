STRESS_TRIAL = f"{RESULTS}/trials/stress/local.json"

measured("stress", [STRESS_TRIAL])


rule run_stress:
    input:
        code_of(
            "harness.experiments.stress.trial",
            "rowsift.rdd.backend",
            "rowsift.sql.backend",
            *methods.modules_of([methods.ROLES.ours]),
        ),
    output:
        trial=STRESS_TRIAL,
    log:
        text=f"{RESULTS}/logs/run/stress.log",
    priority: TIMED
    threads: TIMED_THREADS
    resources:
        spark=1,
    params:
        trial={
            **config["stress"],
            "seed": config["seed"],
            "timeout_s": config["timeout_s"],
            "data_dir": DESIGN.data_dir,
            "cluster": DESIGN.cluster("local"),
        },
    run:
        step = "harness.experiments.stress.trial"
        on_spark(params.trial["cluster"], step, log.text, output=output.trial, **params.trial)


rule aggregate_stress:
    input:
        STRESS_TRIAL,
    output:
        table=f"{RESULTS}/stress.csv",
    log:
        f"{RESULTS}/logs/aggregate/stress.log",
    run:
        columns = ["job", "input_records", "planted_records", "size", "repeat", "status"]
        columns += ["job_s", "total_s", "spark_jobs", "found_records", "correct", "problem"]
        aggregate.write_rows(input, columns, output.table)
