results:
  sql_scaling:
    inputs: [subject, cluster, scale]
    variants: [method]
    baselines: [original]
    times: [answer_s]

tables:
  sql_scaling: [sql_scaling]
  sql_scaling_targets: [sql_scaling]

figures:
  sql_scaling: [sql_scaling]
