# Tens of GB for each subject, as in the paper. Point `local`, the headline cluster, at a real
# one, and data_dir at a shared folder: see docs/clusters.md.
partitions: 512
timeout_s: 21600

spark:
  spark.driver.memory: 8g
  spark.executor.memory: 8g
