QUESTIONS_TRIAL = f"{RESULTS}/trials/questions/local.json"

measured("questions", [QUESTIONS_TRIAL])


rule run_questions:
    input:
        code_of(
            "harness.experiments.questions.trial",
            "rowsift.sql.backend",
            *methods.modules_of([methods.ROLES.ours]),
        ),
    output:
        trial=QUESTIONS_TRIAL,
    log:
        text=f"{RESULTS}/logs/run/questions.log",
    priority: TIMED
    threads: TIMED_THREADS
    resources:
        spark=1,
    params:
        trial={
            **config["questions"],
            "seed": config["seed"],
            "timeout_s": config["timeout_s"],
            "data_dir": DESIGN.data_dir,
            "cluster": DESIGN.cluster("local"),
        },
    run:
        step = "harness.experiments.questions.trial"
        on_spark(params.trial["cluster"], step, log.text, output=output.trial, **params.trial)


rule aggregate_questions:
    input:
        QUESTIONS_TRIAL,
    output:
        table=f"{RESULTS}/questions.csv",
    log:
        f"{RESULTS}/logs/aggregate/questions.log",
    run:
        columns = ["case", "format", "input_records", "planted_records", "repeat", "status"]
        columns += ["job_s", "answer_s", "total_s", "spark_jobs", "correct", "problem"]
        aggregate.write_rows(input, columns, output.table)
