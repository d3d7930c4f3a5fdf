TPCH = config["tpch"]

query_experiment(
    "tpch",
    queries={name: name.replace("q", "h") for name in TPCH["queries"]},
    scales=[TPCH["scale"]],
    parts=TPCH["parts"],
    repeats=TPCH["repeats"],
    debuggers=methods.in_order(
        {*TPCH.get("methods", [methods.ROLES.ours])} - {methods.PLAIN_JOB, methods.ROLES.baseline}
    ),
    baseline_timeout_s=TPCH["dd_timeout_s"],
)
