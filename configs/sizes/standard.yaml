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
