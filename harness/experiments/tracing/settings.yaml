smoke: {queries: [h6], scales: [0.01], parts: 2, timeout_s: 2}

standard:
  scales: [0.1, 1]
  parts: 8
  timeout_s: 240  # Other untimed steps run beside it.
  # With less, some plain TPC-DS queries fail to broadcast a table.
  spark: {spark.driver.memory: 4g}
