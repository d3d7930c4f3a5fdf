from datagen.tpc.faults import FAULTS

query_experiment(
    "sql",
    queries={name: name for name in config["sql"].get("queries", FAULTS)},
    scales=[config["sql"]["scale"]],
    parts=config["sql"]["parts"],
    repeats=config["sql"]["repeats"],
    debuggers=[methods.ROLES.ours],
)
