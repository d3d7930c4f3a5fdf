from datagen.tpc.names import TPCDS, benchmark_of

TRACING = config["tracing"]
TRACING_TRIAL = f"{RESULTS}/trials/tracing/local.json"
TRACING_QUERIES = {
    name: [
        (scale, tpc_manifest(benchmark_of(name), scale, TRACING["parts"]))
        for scale in TRACING["scales"]
    ]
    for name in TRACING.get("queries", TPCDS)
}

measured("tracing", [TRACING_TRIAL])


rule run_tracing:
    input:
        "datagen/tpc/tpch.sql",
        sorted({manifest for own in TRACING_QUERIES.values() for _, manifest in own}),
        code_of(
            "harness.experiments.tracing.trial",
            "rowsift.sql.backend",
            *methods.modules_of([methods.ROLES.ours]),
        ),
    output:
        trial=TRACING_TRIAL,
    log:
        text=f"{RESULTS}/logs/run/tracing.log",
    priority: EARLIEST
    threads: UNTIMED_THREADS
    resources:
        spark=1,
    params:
        trial={
            "queries": TRACING_QUERIES,
            "timeout_s": TRACING["timeout_s"],
            "cluster": DESIGN.cluster("local", TRACING.get("spark")),
        },
    run:
        step = "harness.experiments.tracing.trial"
        on_spark(params.trial["cluster"], step, log.text, output=output.trial, **params.trial)


rule aggregate_tracing:
    input:
        TRACING_TRIAL,
    output:
        table=f"{RESULTS}/tracing.csv",
    log:
        f"{RESULTS}/logs/aggregate/tracing.log",
    run:
        columns = ["query", "scale", "outcome", "traced_records", "notes", "problem"]
        aggregate.write_rows(input, columns, output.table)
