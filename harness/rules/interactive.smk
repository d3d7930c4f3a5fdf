# The overhead of breakpoints, watchpoints, crash culprits and traces.

from harness.interactive import trial as interactive_trial

INTERACTIVE = config["interactive"]
INTERACTIVE_DATA = f"{DESIGN.data_dir}/interactive/{{subject}}"
INTERACTIVE_TRIAL = f"{RESULTS}/trials/interactive/local.json"
# If all of its own subjects were left out it still runs, so that its figure has data.
INTERACTIVE_SUBJECTS = [
    name for name in INTERACTIVE["subjects"] if name in config.get("subjects", [name])
] or config["subjects"][:1]

experiment(
    "interactive",
    tables={"interactive": ["interactive"], "interactive_targets": ["interactive"]},
    figures={"interactive": ["interactive"]},
    trials=[INTERACTIVE_TRIAL],
)


rule generate_interactive:
    input:
        lambda wildcards: subject_sources(wildcards.subject),
    output:
        folder=directory(INTERACTIVE_DATA),
    log:
        f"{RESULTS}/logs/generate/interactive/{{subject}}.log",
    threads: 4
    params:
        lines=lambda wildcards: max(
            round(subjects.load(wildcards.subject).lines * INTERACTIVE["scale"]),
            config["min_lines"],
        ),
        seed=config["seed"],
    run:
        spec = subjects.load(wildcards.subject).data
        datagen.generate(
            spec, output.folder, lines=params.lines, seed=params.seed, workers=threads
        )


rule run_interactive:
    input:
        expand(INTERACTIVE_DATA, subject=INTERACTIVE_SUBJECTS),
        harness_sources("interactive/outputs", "interactive/primitives", "interactive/trial"),
        measurement_sources(),
    output:
        trial=INTERACTIVE_TRIAL,
    log:
        text=f"{RESULTS}/logs/run/interactive.log",
    threads: workflow.cores
    params:
        trial={
            "folders": {
                name: INTERACTIVE_DATA.format(subject=name) for name in INTERACTIVE_SUBJECTS
            },
            "repeats": INTERACTIVE["repeats"],
            "partitions": config["partitions"],
            "cluster": DESIGN.cluster("local"),
        },
    run:
        launch("harness.interactive.trial", log.text, trial=params.trial, output=output.trial)


rule aggregate_interactive:
    input:
        harness_sources("aggregate"),
        trial=INTERACTIVE_TRIAL,
    output:
        table=f"{RESULTS}/interactive.csv",
    log:
        f"{RESULTS}/logs/aggregate/interactive.log",
    run:
        aggregate.write_rows([input.trial], interactive_trial.COLUMNS, output.table)
