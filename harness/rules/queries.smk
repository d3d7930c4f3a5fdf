# The rules of every experiment that debugs TPC-H or TPC-DS queries with planted faults.


wildcard_constraints:
    scale=r"[\d.]+",
    query=r"(h|ds)\w+",


rule generate_tpc:
    input:
        code_of("harness.queries.clean"),
    output:
        manifest=TPC_MANIFEST,
    log:
        text=f"{RESULTS}/logs/generate/{{benchmark}}-scale{{scale}}-parts{{parts}}.log",
    priority: EARLIEST
    threads: UNTIMED_THREADS
    run:
        launch(
            "harness.queries.clean",
            log.text,
            benchmark=wildcards.benchmark,
            scale=float(wildcards.scale),
            parts=int(wildcards.parts),
            output=output.manifest,
        )


rule plant:
    input:
        "datagen/tpc/tpch.sql",
        code_of("harness.queries.plant"),
        clean=clean_tables_of,
    output:
        workload=TPC_WORKLOAD,
    log:
        text=f"{RESULTS}/logs/plant/scale{{scale}}-parts{{parts}}/{{query}}-{{repeat}}.log",
    priority: BEFORE_TIMED
    threads: UNTIMED_THREADS
    params:
        seed=lambda wildcards: config["seed"] + int(wildcards.repeat) - 1,
    run:
        launch(
            "harness.queries.plant",
            log.text,
            query=wildcards.query,
            clean=input.clean,
            scale=float(wildcards.scale),
            seed=params.seed,
            output=output.workload,
        )


rule run_queries:
    input:
        workloads_of,
        query_trial_code,
    output:
        trial=QUERY_TRIAL,
    log:
        text=f"{RESULTS}/logs/run/{{result}}-scale{{scale}}.log",
    wildcard_constraints:
        result=r"\w+",
    priority: TIMED
    threads: TIMED_THREADS
    resources:
        spark=1,
    params:
        trial=query_trial_of,
    run:
        on_spark(
            params.trial["cluster"],
            "harness.queries.trial",
            log.text,
            trial=params.trial,
            output=output.trial,
        )


rule check_queries:
    input:
        workloads_of,
        code_of("harness.queries.check"),
        trial=QUERY_TRIAL,
    output:
        judged=QUERY_JUDGED,
    log:
        text=f"{RESULTS}/logs/check/{{result}}-scale{{scale}}.log",
    resources:
        spark=1,
    params:
        cluster=lambda wildcards: query_trial_of(wildcards)["cluster"],
    run:
        on_spark(
            params.cluster,
            "harness.queries.check",
            log.text,
            cluster=params.cluster,
            trial_file=input.trial,
            output=output.judged,
        )


rule aggregate_queries:
    input:
        harness_code_of("harness.aggregate"),
        judged=lambda wildcards: for_each_scale(QUERY_JUDGED, wildcards.result),
    output:
        table=f"{RESULTS}/{{result}}.csv",
    log:
        f"{RESULTS}/logs/aggregate/{{result}}.log",
    wildcard_constraints:
        result="|".join(sorted({result for result, _ in QUERY_TRIALS})),
    run:
        columns = ["actions", "answer_s", "fault_kind", "fault_table"]
        aggregate.write_results(input.judged, output.table, columns)
