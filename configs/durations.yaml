# The minutes that each experiment should take on two idle cores, with its data and its judging.
# A run uses them only to say how long it has left. An experiment needs no entry.
quick:
  debugging: 6

standard:
  debugging: 24
  clusters: 3.5
  ablation: 3.5
  scaling: 5
  sampling: 1.5
  tpch: 4.5
  everyday: 25.5
  sql: 20
  sql_scaling: 14.5
  tracing: 10.5
  stress: 7
  questions: 3.5
  approx: 9.5
  workflows: 9.5
  tuning: 3.5
  interactive: 3.5
