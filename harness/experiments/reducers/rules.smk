measured("reducers")


rule count_reducer_probes:
    input:
        code_of("harness.experiments.reducers.probes"),
    output:
        f"{RESULTS}/reducers.csv",
    log:
        f"{RESULTS}/logs/reducers.log",
    params:
        n=config["reducers"]["n"],
        ks=config["reducers"]["ks"],
        trials=config["reducers"]["trials"],
    run:
        shell(
            "python -m harness.experiments.reducers.probes {output:q}"
            " --n {params.n} --ks {params.ks} --trials {params.trials} > {log:q} 2>&1"
        )
