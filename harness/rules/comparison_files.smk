# Which files a comparison of methods reads and makes. Its rules are in comparison.smk.

TRIAL = f"{RESULTS}/trials/{{experiment}}/{{subject}}/{{cluster}}.json"
JUDGED = f"{RESULTS}/judged/{{experiment}}/{{subject}}.json"
EXTRA_COLUMNS, CLUSTER_SWEEPS = {}, {}


def comparison(name, extra_columns=(), cluster_sweep=None):
    """Make `<name>.csv` as `experiments.<name>` of the configuration says.

    The file also gets the rows of the comparison `cluster_sweep` that are on other clusters.
    """
    if name not in DESIGN.experiments:
        sys.exit(
            f"Bad experiment: comparison({name!r}) in a rules.smk needs"
            f" `key: experiments.{name}` in the schema.yaml beside it"
        )
    EXTRA_COLUMNS[name] = list(extra_columns)
    if cluster_sweep and DESIGN.own_subjects(cluster_sweep):
        CLUSTER_SWEEPS[name] = cluster_sweep
    trials = [file for subject in DESIGN.subjects(name) for file in trial_files(name, subject)]
    measured(name, trials, DESIGN.own_subjects(name))


def trial_of(wildcards):
    return DESIGN.trials[wildcards.experiment, wildcards.subject, wildcards.cluster]


def trial_code(wildcards):
    modules = methods.modules_of(trial_of(wildcards)["methods"])
    return code_of("harness.trial", "rowsift.rdd.backend", *modules) + subject_code(
        wildcards.subject
    )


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
