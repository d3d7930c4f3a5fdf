smoke:
  subjects: [weather_analysis]
  methods: [original, dd-fast, bigsift, rowsift]
  ablate: true
  explain_all: true
  data: [{scale: 0, faults: 2}]

standard:
  # It ends in a combiner, and its traces overlap, so every switch has something to act on.
  subjects: [rating_frequency]
  methods: [original, bigsift, rowsift]
  ablate: true
  explain_all: true
  repeats: 5
  warm_up_s: 2
  data: [{scale: 0.02, faults: 3}]

paper:
  subjects: [weather_analysis, rating_frequency]
  methods: [original, dd-fast, bigsift, rowsift]
  ablate: true
  explain_all: true
  repeats: 5
  warm_up_s: 30
  data: [{scale: 20, faults: 4}]
