# Every rule on tiny data. It shows that the workflow runs and that the answers are right;
# its times mean nothing.
partitions: 2
timeout_s: 60
min_lines: 2000
share_sessions: true

spark:
  # The jobs are too short for the optimising compiler to pay off, and a full collection of garbage
  # before each run would take longer than the run. Without that compiler, the JVM would shrink its
  # code cache to a size that Spark fills.
  spark.driver.extraJavaOptions: >-
    -XX:TieredStopAtLevel=1 -XX:ReservedCodeCacheSize=256m -XX:+DisableExplicitGC
  spark.executor.extraJavaOptions: -XX:TieredStopAtLevel=1
