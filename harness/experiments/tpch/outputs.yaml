results:
  tpch:
    inputs: [subject, cluster, input_records]
    variants: [method]
    baselines: [original]
    times: [debug_s, total_s]

tables:
  tpch: [tpch]

figures:
  tpch: [tpch]
