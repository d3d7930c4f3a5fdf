# The overhead of breakpoints, watchpoints, crash culprits and traces.

from harness.experiments.interactive import trial as interactive_trial
from harness.seeds import seeds

INTERACTIVE = config["interactive"]
INTERACTIVE_DATA = f"{DESIGN.data_dir}/interactive/{{subject}}-seed{{seed}}"
INTERACTIVE_SEEDS = seeds(config["seed"], INTERACTIVE["repeats"])
INTERACTIVE_TRIAL = f"{RESULTS}/trials/interactive/local.json"
INTERACTIVE_OWN = DESIGN.among(INTERACTIVE["subjects"])
INTERACTIVE_SUBJECTS = DESIGN.subjects_or_first("interactive", INTERACTIVE["subjects"])

measured("interactive", [INTERACTIVE_TRIAL], INTERACTIVE_OWN)


rule generate_interactive:
    input:
        subject_data_code,
    output:
        folder=directory(INTERACTIVE_DATA),
    log:
        text=f"{RESULTS}/logs/generate/interactive/{{subject}}-{{seed}}.log",
    wildcard_constraints:
        seed=r"\d+",
    priority: BEFORE_TIMED
    threads: 4
    params:
        lines=lambda wildcards: max(
            round(subjects.load(wildcards.subject).lines * INTERACTIVE["scale"]),
            config["min_lines"],
        ),
        seed=lambda wildcards: int(wildcards.seed),
    run:
        spec = subjects.load(wildcards.subject).data
        generation.generate(
            wildcards.subject, spec, output.folder, log.text, workers=threads, **params
        )


rule run_interactive:
    input:
        expand(INTERACTIVE_DATA, subject=INTERACTIVE_SUBJECTS, seed=INTERACTIVE_SEEDS),
        code_of("harness.experiments.interactive.trial"),
    output:
        trial=INTERACTIVE_TRIAL,
    log:
        text=f"{RESULTS}/logs/run/interactive.log",
    priority: TIMED
    threads: TIMED_THREADS
    resources:
        spark=1,
    params:
        trial={
            "folders": {
                name: expand(INTERACTIVE_DATA, subject=name, seed=INTERACTIVE_SEEDS)
                for name in INTERACTIVE_SUBJECTS
            },
            "partitions": config["partitions"],
            "cluster": DESIGN.cluster("local"),
        },
    run:
        on_spark(
            params.trial["cluster"],
            "harness.experiments.interactive.trial",
            log.text,
            trial=params.trial,
            output=output.trial,
        )


rule aggregate_interactive:
    input:
        harness_code_of("harness.aggregate"),
        trial=INTERACTIVE_TRIAL,
    output:
        table=f"{RESULTS}/interactive.csv",
    log:
        f"{RESULTS}/logs/aggregate/interactive.log",
    run:
        aggregate.write_rows([input.trial], interactive_trial.COLUMNS, output.table)
