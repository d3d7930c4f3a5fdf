results:
  sql:
    inputs: [subject, cluster, scale]
    variants: [method]
    baselines: [original]
    times: [answer_s]

tables:
  sql: [sql]
  sql_targets: [sql]

figures:
  sql: [sql]
