# The rules of every experiment that compares debugging methods on the subjects.

TRIAL = f"{RESULTS}/trials/{{experiment}}/{{subject}}/{{cluster}}.json"
JUDGED = f"{RESULTS}/judged/{{experiment}}/{{subject}}.json"
EXTRA_COLUMNS, CLUSTER_SWEEPS = {}, {}


wildcard_constraints:
    experiment="|".join(DESIGN.experiments),
    dataset=r"scale[\w.+-]+",


def comparison(name, extra_columns=(), cluster_sweep=None):
    """Make `<name>.csv` as `experiments.<name>` of the configuration says.

    The file also gets the rows of the comparison `cluster_sweep` that are on other clusters.
    """
    EXTRA_COLUMNS[name] = list(extra_columns)
    if cluster_sweep and DESIGN.own_subjects(cluster_sweep):
        CLUSTER_SWEEPS[name] = cluster_sweep
    trials = [file for subject in DESIGN.subjects(name) for file in trial_files(name, subject)]
    measured(name, trials, DESIGN.own_subjects(name))


def trial_of(wildcards):
    return DESIGN.trials[wildcards.experiment, wildcards.subject, wildcards.cluster]


def trial_code(wildcards):
    modules = methods.modules_of(trial_of(wildcards)["methods"])
    return code_of("harness.trial", *modules) + subject_code(wildcards.subject)


def data_of(wildcards):
    return DESIGN.folders(wildcards.experiment, wildcards.subject)


def trial_files(experiment, subject):
    clusters = DESIGN.clusters(experiment)
    return expand(TRIAL, experiment=experiment, subject=subject, cluster=clusters)


def judged_files(experiment):
    return expand(JUDGED, experiment=experiment, subject=DESIGN.subjects(experiment))


def sweep_files(wildcards):
    sweep = CLUSTER_SWEEPS.get(wildcards.experiment)
    return judged_files(sweep) if sweep else []


rule generate:
    input:
        subject_data_code,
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
        trial_code,
    output:
        trial=TRIAL,
    log:
        text=f"{RESULTS}/logs/run/{{experiment}}/{{subject}}/{{cluster}}.log",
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
    params:
        cluster=DESIGN.cluster("local"),
    run:
        on_spark(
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
        judged=lambda wildcards: judged_files(wildcards.experiment),
        sweep=sweep_files,
    output:
        table=f"{RESULTS}/{{experiment}}.csv",
    log:
        f"{RESULTS}/logs/aggregate/{{experiment}}.log",
    params:
        columns=lambda wildcards: EXTRA_COLUMNS[wildcards.experiment],
    run:
        aggregate.write_results(input.judged, output.table, params.columns, input.sweep)
