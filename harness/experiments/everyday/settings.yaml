smoke:
  suite: everyday
  methods: [original, probdd, rowsift]
  timeout_s: 20
  baseline_timeout_s: 3
  data: [{scale: 0}]

quick:
  suite: everyday
  methods: [original, dd-fast, rowsift]
  baseline_timeout_s: 15
  data: [{scale: 0.1}]

# Each further baseline adds two minutes or more. On tables, bigsift has no lineage to use.
standard:
  suite: everyday
  methods: [original, rowsift, dd, dd-fast, probdd]
  repeats: 5
  timeout_s: 90
  warm_up_s: 5
  long_run_s: 40
  baseline_timeout_s: 15
  data: [{scale: 1}]

paper:
  suite: everyday
  repeats: 5
  warm_up_s: 30
  baseline_timeout_s: 3600
  data: [{scale: 20}]  # A generator holds all of its rows in memory.
