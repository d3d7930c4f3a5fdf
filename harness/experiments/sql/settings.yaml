smoke: {queries: [h6], scale: 0.01, parts: 2, repeats: 1}

standard:
  scale: 1
  parts: 8
  repeats: 1
  # With less, some plain TPC-DS queries fail to broadcast a table.
  spark: {spark.driver.memory: 4g}

# A TPC-DS amount has seven digits, which some of the faults would outgrow at a larger scale.
paper: {scale: 1, parts: 8, repeats: 10}
