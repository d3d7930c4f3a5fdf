query_experiment(
    "sql_scaling",
    queries={name: name for name in config["sql_scaling"]["queries"]},
    scales=config["sql_scaling"]["scales"],
    parts=config["sql_scaling"]["parts"],
    repeats=config["sql_scaling"]["repeats"],
    debuggers=[methods.ROLES.ours],
)
