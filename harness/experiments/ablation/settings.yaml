smoke:
  subjects: [weather_analysis]
  methods: [original, dd-fast, bigsift, rowsift]
  ablate: true
  explain_all: true
  data: [{scale: 0, faults: 2}]

standard:
  # Weather's traces overlap; Rating Frequency ends in a combiner.
  subjects: [weather_analysis, rating_frequency]
  methods: [original, dd-fast, bigsift, rowsift]
  ablate: true
  explain_all: true
  repeats: 3
  warm_up_s: 3
  data: [{scale: 0.1, faults: 3}]

paper:
  subjects: [weather_analysis, rating_frequency]
  methods: [original, dd-fast, bigsift, rowsift]
  ablate: true
  explain_all: true
  repeats: 3
  warm_up_s: 30
  data: [{scale: 20, faults: 4}]
