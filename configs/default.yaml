# Settings shared by all sizes. sizes/<size>.yaml overrides these, and --config or --configfile both.
# Each experiment has its own in harness/experiments/<name>/settings.yaml.
size: standard
seed: 2017
data_dir: data  # every machine of a cluster must see this folder under the same path
min_lines: 4000  # the smallest input at any scale, and the input of the warm-up
share_sessions: false  # true is quicker, but then a trial inherits a warm JVM and has company

# Spark settings for every cluster and every method.
spark:
  spark.driver.memory: 2g
  spark.executor.memory: 1g

clusters:
  local: {master: "local[*]"}
  single: {master: "local[1]"}
  standalone: {master: standalone}
