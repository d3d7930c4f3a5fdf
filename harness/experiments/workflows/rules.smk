# The workflows experiment: each workflow as written, chained, packed by rule, and optimised.

from harness.experiments.workflows import trial as workflows_trial
from harness.seeds import seeds

WORKFLOWS = config["workflows"]
WORKFLOWS_TRIAL = f"{RESULTS}/trials/workflows/local.json"
WORKFLOW_DATA = f"{DESIGN.data_dir}/workflows/{{flow}}-{{amount}}-seed{{seed}}"
WORKFLOW_FOLDERS = {
    name: expand(
        WORKFLOW_DATA, flow=name, amount=size, seed=seeds(config["seed"], WORKFLOWS["repeats"])
    )
    for name, size in WORKFLOWS["sizes"].items()
    if size
}
WORKFLOW_WARM_UP = {
    "seven_jobs": WORKFLOW_DATA.format(flow="seven_jobs", amount=size, seed=config["seed"])
    for size in [WORKFLOWS["warm_up"]]
    if size
}

measured("workflows", [WORKFLOWS_TRIAL])


rule generate_workflow:
    input:
        code_of("harness.experiments.workflows.data"),
    output:
        manifest=f"{WORKFLOW_DATA}/manifest.json",
    log:
        text=f"{RESULTS}/logs/generate/workflows/{{flow}}-{{amount}}-{{seed}}.log",
    wildcard_constraints:
        flow="|".join(WORKFLOWS["sizes"]),
        amount=r"\d+",
        seed=r"\d+",
    priority: BEFORE_TIMED
    params:
        recipe=lambda wildcards, output: {
            "workflow": wildcards.flow,
            "size": int(wildcards.amount),
            "seed": int(wildcards.seed),
            "folder": str(Path(output.manifest).parent),
        },
    run:
        launch("harness.experiments.workflows.data", log.text, **params.recipe)


rule run_workflows:
    input:
        [f"{folder}/manifest.json" for own in WORKFLOW_FOLDERS.values() for folder in own],
        [f"{folder}/manifest.json" for folder in WORKFLOW_WARM_UP.values()],
        code_of("harness.experiments.workflows.trial"),
    output:
        trial=WORKFLOWS_TRIAL,
    log:
        text=f"{RESULTS}/logs/run/workflows.log",
    priority: TIMED
    threads: TIMED_THREADS
    resources:
        spark=1,
    params:
        trial={
            **{key: WORKFLOWS[key] for key in ("plans", "partitions")},
            "folders": WORKFLOW_FOLDERS,
            "warm_up": WORKFLOW_WARM_UP,
            "cluster": DESIGN.cluster("local"),
        },
    run:
        on_spark(
            params.trial["cluster"],
            "harness.experiments.workflows.trial",
            log.text,
            trial=params.trial,
            output=output.trial,
        )


rule aggregate_workflows:
    input:
        harness_code_of("harness.aggregate"),
        trial=WORKFLOWS_TRIAL,
    output:
        table=f"{RESULTS}/workflows.csv",
    log:
        f"{RESULTS}/logs/aggregate/workflows.log",
    run:
        aggregate.write_rows([input.trial], workflows_trial.COLUMNS, output.table)
