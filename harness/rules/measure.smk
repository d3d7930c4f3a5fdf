# From generated data to the result files.


wildcard_constraints:
    experiment="|".join(DESIGN.experiments),
    subject=r"\w+",
    cluster=r"[\w-]+",
    dataset=r"scale[\w.+-]+",


rule generate:
    input:
        lambda wildcards: subject_sources(wildcards.subject),
    output:
        folder=directory(f"{DESIGN.data_dir}/{{subject}}/{{dataset}}"),
    log:
        f"{RESULTS}/logs/generate/{{subject}}/{{dataset}}.log",
    threads: 4
    params:
        recipe=lambda wildcards: DESIGN.recipes[wildcards.subject, wildcards.dataset],
    run:
        spec = subjects.load(wildcards.subject).data
        datagen.generate(spec, output.folder, workers=threads, **params.recipe)


rule run:
    input:
        data_of,
        measurement_sources(),
    output:
        trial=TRIAL,
    log:
        text=f"{RESULTS}/logs/run/{{experiment}}/{{subject}}/{{cluster}}.log",
    # Holding every core keeps all other jobs from running beside a timed one.
    threads: workflow.cores
    params:
        trial=trial_of,
    run:
        launch("harness.trial", log.text, trial=params.trial, output=output.trial)


rule check:
    input:
        data_of,
        harness_sources("answers", "check", "judge"),
        trials=lambda wildcards: trial_files(wildcards.experiment, wildcards.subject),
    output:
        judged=JUDGED,
    log:
        text=f"{RESULTS}/logs/check/{{experiment}}/{{subject}}.log",
    params:
        cluster=DESIGN.cluster("local"),
    run:
        launch(
            "harness.check",
            log.text,
            subject=wildcards.subject,
            cluster=params.cluster,
            trial_files=input.trials,
            output=output.judged,
        )


rule aggregate:
    input:
        harness_sources("aggregate"),
        judged=lambda wildcards: judged_files(wildcards.experiment),
        sweep=lambda wildcards: (
            judged_files("clusters") if wildcards.experiment == "debugging" else []
        ),
    output:
        table=f"{RESULTS}/{{experiment}}.csv",
    log:
        f"{RESULTS}/logs/aggregate/{{experiment}}.log",
    run:
        aggregate.write_results(wildcards.experiment, input.judged, input.sweep, output.table)


rule timelines:
    input:
        harness_sources("aggregate"),
        judged=judged_files("debugging"),
    output:
        table=f"{RESULTS}/timelines.csv",
    log:
        f"{RESULTS}/logs/aggregate/timelines.log",
    run:
        aggregate.write_timelines(input.judged, output.table)


rule environment:
    input:
        trials=lambda _: TRIAL_FILES,
    output:
        record=report(
            f"{RESULTS}/environment.json",
            caption="../report/environment.rst",
            category="environment",
        ),
    log:
        f"{RESULTS}/logs/aggregate/environment.log",
    run:
        write_environment(input.trials, output.record)
