# Which files an experiment on TPC-H or TPC-DS reads and makes. Its rules are in queries.smk.

from datagen.tpc.names import benchmark_of

TPC_DATA = f"{DESIGN.data_dir}/tpc/scale{{scale}}-parts{{parts}}"
TPC_MANIFEST = f"{TPC_DATA}/{{benchmark}}/manifest.json"
TPC_WORKLOAD = f"{TPC_DATA}/{{query}}-{{repeat}}/workload.json"
QUERY_TRIAL = f"{RESULTS}/trials/{{result}}/scale{{scale}}.json"
QUERY_JUDGED = f"{RESULTS}/judged/{{result}}-scale{{scale}}.json"
QUERY_TRIALS = {}


def tpc_manifest(benchmark, scale, parts):
    return TPC_MANIFEST.format(benchmark=benchmark, scale=f"{scale:g}", parts=parts)


def query_experiment(result, queries, scales, parts, repeats, debuggers, baseline_timeout_s=None):
    """Make `<result>.csv`, with a trial for each scale. `queries` maps subjects to queries."""
    # The first query compiles the same code at any scale, so the smallest will do.
    first = next(iter(queries.values()))
    warm_up = TPC_WORKLOAD.format(query=first, repeat=1, scale=f"{min(scales):g}", parts=parts)
    for scale in scales:
        benchmarks = sorted(set(map(benchmark_of, queries.values())))
        place = {"scale": f"{scale:g}", "parts": parts}
        QUERY_TRIALS[result, place["scale"]] = {
            "tasks": [
                {
                    "subject": subject,
                    "repeat": repeat,
                    "workload": TPC_WORKLOAD.format(query=query, repeat=repeat, **place),
                }
                for repeat in range(1, repeats + 1)
                for subject, query in queries.items()
            ],
            "manifests": [tpc_manifest(benchmark, scale, parts) for benchmark in benchmarks],
            "scale": scale,
            "methods": debuggers,
            "timeout_s": config["timeout_s"],
            "baseline": methods.ROLES.baseline,
            "baseline_timeout_s": baseline_timeout_s,
            "warm_up": None if SHARES else warm_up,
            "cluster_name": "local",
            "cluster": DESIGN.cluster("local", config[result].get("spark")),
        }
    measured(result, for_each_scale(QUERY_TRIAL, result))


def for_each_scale(file, result):
    return [file.format(result=own, scale=scale) for own, scale in QUERY_TRIALS if own == result]


def query_trial_of(wildcards):
    return QUERY_TRIALS[wildcards.result, wildcards.scale]


def workloads_of(wildcards):
    trial = query_trial_of(wildcards)
    workloads = [trial["warm_up"], *(task["workload"] for task in trial["tasks"])]
    return [*trial["manifests"], *dict.fromkeys(filter(None, workloads))]


def query_trial_code(wildcards):
    trial = query_trial_of(wildcards)
    baseline = [trial["baseline"]] if trial["baseline_timeout_s"] else []
    modules = methods.modules_of([*trial["methods"], *baseline])
    return code_of("harness.queries.trial", "rowsift.sql.backend", *modules)


def clean_tables_of(wildcards):
    return tpc_manifest(benchmark_of(wildcards.query), float(wildcards.scale), wildcards.parts)
