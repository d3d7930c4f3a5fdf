# The rules of every experiment that compares debugging methods on the subjects.


wildcard_constraints:
    experiment="|".join(DESIGN.experiments),
    dataset=r"scale[\w.+-]+",


rule generate:
    input:
        data_sources,
    output:
        folder=directory(f"{DESIGN.data_dir}/{{subject}}/{{dataset}}"),
    log:
        text=f"{RESULTS}/logs/generate/{{subject}}/{{dataset}}.log",
    priority: BEFORE_TIMED
    threads: 4
    params:
        recipe=lambda wildcards: DESIGN.recipes[wildcards.subject, wildcards.dataset],
    run:
        data = generation.data_of(subjects.find(wildcards.subject))
        generation.generate(
            wildcards.subject, data, output.folder, log.text, workers=threads, **params.recipe
        )


rule run:
    input:
        data_of,
        trial_code,
    output:
        trial=TRIAL,
    log:
        text=f"{RESULTS}/logs/run/{{experiment}}/{{subject}}/{{cluster}}.log",
    priority: TIMED
    threads: TIMED_THREADS
    resources:
        spark=1,
    params:
        trial=trial_of,
    run:
        on_spark(
            params.trial["cluster"],
            "harness.trial",
            log.text,
            trial=params.trial,
            output=output.trial,
        )


rule check:
    input:
        data_of,
        code_of("harness.check"),
        trials=lambda wildcards: trial_files(wildcards.experiment, wildcards.subject),
    output:
        judged=JUDGED,
    log:
        text=f"{RESULTS}/logs/check/{{experiment}}/{{subject}}.log",
    resources:
        spark=1,
        judge=1,
    params:
        cluster=DESIGN.cluster("local"),
    run:
        on_judges_spark(
            params.cluster,
            "harness.check",
            log.text,
            subject=wildcards.subject,
            cluster=params.cluster,
            trial_files=input.trials,
            output=output.judged,
        )


rule aggregate:
    input:
        harness_code_of("harness.aggregate"),
        judged=rows_files,
        sweep=sweep_files,
    output:
        table=f"{RESULTS}/{{experiment}}.csv",
    log:
        f"{RESULTS}/logs/aggregate/{{experiment}}.log",
    params:
        columns=lambda wildcards: EXTRA_COLUMNS[wildcards.experiment],
    run:
        aggregate.write_results(input.judged, output.table, params.columns, input.sweep)
