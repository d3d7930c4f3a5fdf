# Tables and figures. They read result files alone, so changing them repeats no measurement.

# For each table and each figure, the result files that it is made from.
TABLE_SOURCES = {
    "headline": ["debugging"],
    "paper": ["debugging"],
    "paper_speedups": ["debugging"],
    "overheads": ["debugging"],
    "clusters": ["clusters"],
    "ablation": ["ablation"],
    "scaling": ["scaling"],
    "reducers": ["reducers"],
    "targets": ["debugging", "scaling", "reducers"],
    "tpch": ["tpch"],
}
FIGURE_SOURCES = {
    "debugging_time": ["debugging"],
    "candidates": ["debugging", "timelines"],
    "answer_size": ["debugging"],
    "clusters": ["clusters"],
    "ablation": ["ablation"],
    "scaling": ["scaling"],
    "reducers": ["reducers"],
    "tpch": ["tpch"],
}
TABLE_FILES = [f"{RESULTS}/tables/{{name}}.{suffix}" for suffix in ("csv", "md", "tex")]
FIGURE_FILES = [f"{FIGURES}/{{name}}.{suffix}" for suffix in ("pdf", "png")]
TABLE_CODE = [*sorted(Path("harness/tables").glob("*.py")), "configs/papers.yaml"]

PRESENTED = {
    experiment: expand(TABLE_FILES, name=tables) + expand(FIGURE_FILES, name=figures)
    for experiment, tables, figures in [
        (
            "debugging",
            ["headline", "paper", "paper_speedups", "overheads"],
            ["debugging_time", "candidates", "answer_size"],
        ),
        ("clusters", ["clusters"], ["clusters"]),
        ("ablation", ["ablation"], ["ablation"]),
        ("scaling", ["scaling"], ["scaling"]),
        ("reducers", ["reducers"], ["reducers"]),
        ("tpch", ["tpch"], ["tpch"]),
        ("targets", ["targets"], []),
    ]
}


rule count_reducer_probes:
    input:
        "harness/reducers.py",
        sorted(Path("rowsift/search").glob("*.py")),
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
    log:
        f"{RESULTS}/logs/tables/{{name}}.log",
    wildcard_constraints:
        name="|".join(TABLE_SOURCES),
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
        FIGURE_FILES,
    log:
        f"{RESULTS}/logs/plots/{{name}}.log",
    wildcard_constraints:
        name="|".join(FIGURE_SOURCES),
    run:
        shell(
            "python -m harness.plots {wildcards.name} {input.results:q} --to {output:q}"
            " > {log:q} 2>&1"
        )
