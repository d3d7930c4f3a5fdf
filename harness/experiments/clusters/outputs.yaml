results:
  clusters:
    inputs: [subject, cluster, input_records]
    variants: [method]
    baselines: [original]
    times: [debug_s, total_s]

tables:
  clusters: [clusters]

figures:
  clusters: [clusters]
