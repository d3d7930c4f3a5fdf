# Every rule on tiny data. It shows that the workflow runs and that the answers are right;
# its times mean nothing.
partitions: 2
timeout_s: 60
min_lines: 2000

spark:
  # These JVMs live for seconds, too short for the optimising compiler to pay off.
  spark.driver.extraJavaOptions: -XX:TieredStopAtLevel=1
  spark.executor.extraJavaOptions: -XX:TieredStopAtLevel=1

experiments:
  debugging:
    methods: [original, dd, titian, bigsift, rowsift, bigsift-sampled, rowsift-approx]
    explain_all: true
    data: [{scale: 0}]

  clusters:
    subjects: [rating_frequency]
    clusters: [local, single, standalone]
    methods: [original, dd, titian, bigsift, rowsift, bigsift-sampled, rowsift-approx]
    data: [{scale: 0.008}]  # enough blocks to sample

  ablation:
    subjects: [weather_analysis]
    methods: [original, dd-fast, bigsift, rowsift]
    ablate: true
    explain_all: true
    data: [{scale: 0, faults: 2}]

  scaling:
    subjects: [rating_frequency]
    methods: [original, bigsift, rowsift]
    explain_all: true
    warm_up_s: 1
    data:
      - {sweep: size, scale: 0.004}
      - {sweep: size, scale: 0.04}
      - {sweep: position, scale: 0, position: 0.05}
      - {sweep: position, scale: 0, position: 0.95}
      - {sweep: faults, scale: 0, faults: 1}
      - {sweep: faults, scale: 0, faults: 2}

  detection:
    # Each repeat is another seed.
    subjects: [movie_histogram]
    methods: [bigsift-sampled, rowsift-approx]
    repeats: 2
    data:
      - {scale: 0.01, faults: 1, position: 0.05}
      - {scale: 0.01, faults: 4, position: 0.5}

# The reducers alone: causes of k among n items.
reducers: {n: 200, ks: [1, 2, 4], trials: 2}

tpch:
  queries: [q3, q6]
  scale: 0.01
  parts: 2
  repeats: 1
  dd_timeout_s: 3

approx:
  repeats: 1
  warm_up: false
  modes:
    scale: 0
    variants: [{sample: 0.5}]
  sizes:
    subjects: [log_processing]
    scales: [0.025]
    variants: [{blocks: 1}, {blocks: 0.5}, {error: 0.2}, {cheaper: true}]
  clusters:
    subjects: [college_student]
    clusters: [local, single, standalone]
    scale: 0
    variants: [{blocks: 1}]
  coverage: {trials: 10, blocks: 250}

workflows:
  sizes: {seven_jobs: 500, tf_idf: 100, report: 5000, skewed: 100}
  plans: [chained, rule_based, optimized]
  partitions: 1
  repeats: 1
  warm_up: 0

tuning:
  part_lines: 2000
  timeout_s: 60
  # No JVM is small enough for this data, so here the driver's limit on results is what fails.
  round_trip: {cluster: local, repeats: 1, parts: [1, 4], spark: {spark.driver.maxResultSize: 1m}}
  pushdown: {cluster: local, repeats: 1, rows: 20000, pairs: [date_string, string_int]}
  variants: {cluster: local, repeats: 1, parts: 1, partitions: 2}

interactive: {subjects: [weather_analysis], scale: 0, repeats: 1}
