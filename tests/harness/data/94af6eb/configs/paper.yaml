# Tens of GB for each subject, as in the paper. Point `local`, the headline cluster, at a real
# one, and data_dir at a shared folder: see docs/clusters.md.
partitions: 512
timeout_s: 21600

spark:
  spark.driver.memory: 8g
  spark.executor.memory: 8g

experiments:
  debugging:
    methods: [original, dd, titian, bigsift, rowsift, bigsift-sampled, rowsift-approx]
    explain_all: true
    repeats: 3
    warm_up_s: 30
    data: [{scale: 200}]

  clusters:
    subjects: [rating_frequency, weather_analysis]
    clusters: [local, single, standalone]
    methods: [original, dd, titian, bigsift, rowsift, bigsift-sampled, rowsift-approx]
    repeats: 3
    warm_up_s: 30
    data: [{scale: 2}]

  ablation:
    subjects: [weather_analysis, rating_frequency]
    methods: [original, dd-fast, bigsift, rowsift]
    ablate: true
    explain_all: true
    repeats: 3
    warm_up_s: 30
    data: [{scale: 20, faults: 4}]

  scaling:
    subjects: [rating_frequency]
    methods: [original, dd, bigsift, rowsift]
    explain_all: true
    repeats: 3
    warm_up_s: 30
    data:
      - {sweep: size, scale: 2}
      - {sweep: size, scale: 20}
      - {sweep: size, scale: 200}
      - {sweep: position, scale: 20, position: 0.05}
      - {sweep: position, scale: 20, position: 0.5}
      - {sweep: position, scale: 20, position: 0.95}
      - {sweep: faults, scale: 20, faults: 1}
      - {sweep: faults, scale: 20, faults: 4}
      - {sweep: faults, scale: 20, faults: 16}

  detection:
    # Each repeat is another seed.
    subjects: [movie_histogram]
    methods: [bigsift-sampled, rowsift-approx]
    repeats: 50
    warm_up_s: 30
    data:
      - {scale: 2, faults: 1, position: 0.05}
      - {scale: 2, faults: 1, position: 0.95}
      - {scale: 2, faults: 4, position: 0.5}

# The reducers alone: causes of k among n items.
reducers: {n: 10000, ks: [1, 2, 4, 8, 12, 16, 20], trials: 30}

tpch:
  queries: [q1, q3, q4, q5, q6, q9, q10, q14]
  scale: 100
  parts: 200
  repeats: 3
  dd_timeout_s: 3600

approx:
  repeats: 3
  warm_up: true
  modes:
    scale: 200
    variants:
      - {blocks: 1}
      - {sample: 0.1}
      - {sample: 0.01}
      - {sample: 0.25}
      - {blocks: 0.25}
      - {blocks: 0.01}
      - {blocks: 0.25, sample: 0.01}
      - {error: 0.05}
      - {error: 0.01}
      - {error: 0.001}
      - {cheaper: true}
  sizes:
    subjects: [college_student, rating_histogram, log_processing]
    scales: [0.2, 2, 20, 200]
    variants: [{blocks: 1}, {error: 0.01}]
  clusters:
    subjects: [college_student, log_processing]
    clusters: [local, single, standalone]
    scale: 2
    variants: [{blocks: 1}, {sample: 0.1}, {blocks: 0.25}, {error: 0.01}, {cheaper: true}]
  coverage: {trials: 10000, blocks: 2000}

workflows:
  sizes: {seven_jobs: 8000000, tf_idf: 1400000, report: 140000000, skewed: 2000000}
  plans: [chained, unpacked, rule_based, optimized]
  partitions: 64
  repeats: 3
  warm_up: 2000

tuning:
  part_lines: 250000  # 50 MB
  timeout_s: 1800
  round_trip: {cluster: standalone, repeats: 5, parts: [1, 2, 4, 8, 64], spark: {spark.driver.memory: 2g}}
  pushdown: {cluster: local, repeats: 5, rows: 100000000}
  variants: {cluster: local, repeats: 5, parts: 20, partitions: 64}

interactive: {subjects: [weather_analysis, rating_frequency, inverted_index], scale: 10, repeats: 3}
