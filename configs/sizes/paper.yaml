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
