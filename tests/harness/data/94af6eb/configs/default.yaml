# Settings shared by all sizes. sizes/<size>.yaml overrides these, and --config or --configfile both.
size: standard
seed: 2017
data_dir: data  # every machine of a cluster must see this folder under the same path
min_lines: 4000  # the smallest input at any scale, and the input of the warm-up

# Spark settings for every cluster and every method.
spark:
  spark.driver.memory: 2g
  spark.executor.memory: 1g

clusters:
  local: {master: "local[*]"}
  single: {master: "local[1]"}
  standalone: {master: standalone}
