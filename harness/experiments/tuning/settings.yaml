smoke:
  part_lines: 2000
  timeout_s: 60
  # No JVM is small enough for this data, so here the driver's limit on results is what fails.
  round_trip: {cluster: local, repeats: 1, parts: [1, 4], spark: {spark.driver.maxResultSize: 1m}}
  pushdown: {cluster: local, repeats: 1, rows: 20000, pairs: [date_string, string_int]}
  variants: {cluster: local, repeats: 1, parts: 1, partitions: 2}

standard:
  part_lines: 50000  # 10 MB
  timeout_s: 60
  # On the standalone cluster the executors have heaps of their own, so only the driver is small.
  # The results of the last size are larger than its whole heap.
  round_trip: {cluster: standalone, repeats: 3, parts: [1, 3, 10, 68], spark: {spark.driver.memory: 512m}}
  pushdown: {cluster: local, repeats: 3, rows: 16000000}
  variants: {cluster: local, repeats: 3, parts: 6, partitions: 18}

paper:
  part_lines: 250000  # 50 MB
  timeout_s: 1800
  round_trip: {cluster: standalone, repeats: 5, parts: [1, 2, 4, 8, 64], spark: {spark.driver.memory: 2g}}
  pushdown: {cluster: local, repeats: 5, rows: 100000000}
  variants: {cluster: local, repeats: 5, parts: 20, partitions: 64}
