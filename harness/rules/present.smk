# Tables and figures. They read result files alone, so changing them repeats no measurement.

TABLE_CODE = [*sorted(Path("harness/tables").glob("*.py")), "configs/papers.yaml"]

experiment(
    "debugging",
    tables={name: ["debugging"] for name in ("headline", "paper", "paper_speedups", "overheads")},
    figures={
        "debugging_time": ["debugging"],
        "candidates": ["debugging", "timelines"],
        "answer_size": ["debugging"],
    },
)
for name in ("clusters", "ablation", "scaling", "reducers"):
    experiment(name, tables={name: [name]}, figures={name: [name]})
experiment(
    "sampling",
    tables={
        "sampling": ["debugging"],
        "sampling_clusters": ["clusters"],
        "sampling_targets": ["debugging"],
        "detection": ["detection"],
    },
    figures={"sampling": ["debugging"], "detection": ["detection"]},
)
experiment("targets", tables={"targets": ["debugging", "scaling", "reducers"]}, figures={})
SCORED = ["debugging", "interactive", "approx", "coverage", "workflows"]
experiment(
    "scorecard", tables={"scorecard": [*SCORED, "tuning_round_trip", "tuning_pushdown"]}, figures={}
)


rule count_reducer_probes:
    input:
        "harness/reducers.py",
        library_sources("search"),
    output:
        f"{RESULTS}/reducers.csv",
    log:
        f"{RESULTS}/logs/reducers.log",
    params:
        n=config["reducers"]["n"],
        ks=config["reducers"]["ks"],
        trials=config["reducers"]["trials"],
    run:
        shell(
            "python -m harness.reducers {output:q}"
            " --n {params.n} --ks {params.ks} --trials {params.trials} > {log:q} 2>&1"
        )


rule table:
    input:
        results=lambda wildcards: [f"{RESULTS}/{f}.csv" for f in TABLE_SOURCES[wildcards.name]],
        code=TABLE_CODE,
    output:
        TABLE_FILES,
        reported(f"{RESULTS}/report/{{name}}.html", TABLE_TARGETS, "table"),
    log:
        f"{RESULTS}/logs/tables/{{name}}.log",
    wildcard_constraints:
        name="|".join(TABLE_SOURCES),
    params:
        caption=lambda wildcards, output: TableCaption(output[1]),
    run:
        shell(
            "python -m harness.tables {wildcards.name} {input.results:q} --to {output:q}"
            " > {log:q} 2>&1"
        )


rule plot:
    input:
        results=lambda wildcards: [f"{RESULTS}/{f}.csv" for f in FIGURE_SOURCES[wildcards.name]],
        code=[*TABLE_CODE, *sorted(Path("harness/plots").glob("*.py"))],
    output:
        f"{FIGURES}/{{name}}.pdf",
        reported(f"{FIGURES}/{{name}}.png", FIGURE_TARGETS, "figure"),
    log:
        f"{RESULTS}/logs/plots/{{name}}.log",
    wildcard_constraints:
        name="|".join(FIGURE_SOURCES),
    params:
        caption=lambda wildcards: FigureCaption(wildcards.name),
    run:
        shell(
            "python -m harness.plots {wildcards.name} {input.results:q} --to {output:q}"
            " > {log:q} 2>&1"
        )
