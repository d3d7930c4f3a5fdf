tables:
  scorecard: [debugging, interactive, approx, coverage, workflows, tuning_round_trip, tuning_pushdown]
