# The committed reference run: sized for two cores.
partitions: 8
timeout_s: 300

experiments:
  debugging:
    methods: [original, dd, titian, bigsift, rowsift, bigsift-sampled, rowsift-approx]
    explain_all: true
    repeats: 3
    warm_up_s: 3
    data: [{scale: 1}]

  clusters:
    subjects: [rating_frequency]
    clusters: [local, single, standalone]
    methods: [original, dd, titian, bigsift, rowsift, bigsift-sampled, rowsift-approx]
    repeats: 3
    warm_up_s: 3
    data: [{scale: 0.1}]

  ablation:
    # Weather's traces overlap; Rating Frequency ends in a combiner.
    subjects: [weather_analysis, rating_frequency]
    methods: [original, dd-fast, bigsift, rowsift]
    ablate: true
    explain_all: true
    repeats: 3
    warm_up_s: 3
    data: [{scale: 0.1, faults: 3}]

  scaling:
    subjects: [rating_frequency]
    methods: [original, bigsift, rowsift]
    explain_all: true
    repeats: 3
    warm_up_s: 3
    data:
      - {sweep: size, scale: 0.1}
      - {sweep: size, scale: 0.3}
      - {sweep: size, scale: 1}
      - {sweep: position, scale: 0.1, position: 0.05}
      - {sweep: position, scale: 0.1, position: 0.5}
      - {sweep: position, scale: 0.1, position: 0.95}
      - {sweep: faults, scale: 0.1, faults: 1}
      - {sweep: faults, scale: 0.1, faults: 4}
      - {sweep: faults, scale: 0.1, faults: 16}

  detection:
    # Each repeat is another seed.
    subjects: [movie_histogram]
    methods: [bigsift-sampled, rowsift-approx]
    repeats: 15
    warm_up_s: 3
    data:
      - {scale: 0.05, faults: 1, position: 0.05}
      - {scale: 0.05, faults: 1, position: 0.95}
      - {scale: 0.05, faults: 4, position: 0.5}

# The reducers alone: causes of k among n items.
reducers: {n: 10000, ks: [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20], trials: 5}

tpch:
  queries: [q1, q3, q4, q5, q6, q9, q10, q14]
  scale: 1
  parts: 8
  repeats: 3
  dd_timeout_s: 45

approx:
  repeats: 3
  warm_up: true
  modes:
    scale: 0.1
    # Dropping needs some twenty blocks kept for an interval. An index gets none in any case.
    scales: {annealing: 0.4, sequence_count: 0.15, inverted_index: 0.04}
    variants:
      - {blocks: 1}
      - {sample: 0.1}
      - {sample: 0.4}
      - {blocks: 0.4}
      - {blocks: 0.4, sample: 0.1}
      - {error: 0.05}
      - {cheaper: true}
  sizes:
    subjects: [college_student]
    scales: [0.03, 0.1, 1]
    variants: [{blocks: 1}, {error: 0.01}]
  clusters:
    subjects: [college_student]
    clusters: [local, single, standalone]
    scale: 0.05
    variants: [{blocks: 1}, {blocks: 0.4, sample: 0.1}, {error: 0.01}]
  coverage: {trials: 2000, blocks: 500}

workflows:
  sizes: {seven_jobs: 80000, tf_idf: 14000, report: 1400000, skewed: 20000}
  plans: [chained, unpacked, rule_based, optimized]
  partitions: 4
  repeats: 3
  warm_up: 2000

tuning:
  part_lines: 50000  # 10 MB
  timeout_s: 60
  # On the standalone cluster the executors have heaps of their own, so only the driver is small.
  # The results of the last size are larger than its whole heap.
  round_trip: {cluster: standalone, repeats: 3, parts: [1, 3, 10, 68], spark: {spark.driver.memory: 512m}}
  pushdown: {cluster: local, repeats: 3, rows: 16000000}
  variants: {cluster: local, repeats: 3, parts: 6, partitions: 18}

# Groups, a sum over many keys, and a combiner that changes its accumulator.
interactive: {subjects: [weather_analysis, rating_frequency, inverted_index], scale: 0.17, repeats: 3}
