results:
  tuning_round_trip:
    inputs: [input_records]
    variants: [variant]
    baselines: [distributed]
  tuning_pushdown:
    inputs: [pair, ansi, input_records]
    variants: [variant]
    baselines: [typed]
  tuning_variants:
    inputs: [pair, input_records]
    variants: [variant]
    baselines: [java, closure, reread]

tables:
  tuning_round_trip: [tuning_round_trip]
  tuning_pushdown: [tuning_pushdown]
  tuning_variants: [tuning_variants]
  tuning_targets: [tuning_round_trip, tuning_pushdown, tuning_variants]

figures:
  tuning_round_trip: [tuning_round_trip]
  tuning_pushdown: [tuning_pushdown]
  tuning_variants: [tuning_variants]
