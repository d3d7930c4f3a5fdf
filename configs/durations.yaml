# The minutes that each experiment should take on two idle cores, with its data and its judging.
# A run uses them only to say how long it has left. An experiment needs no entry.
quick:
  debugging: 6

standard:
  debugging: 27
  clusters: 3.5
  ablation: 5.5
  scaling: 5.5
  sampling: 2
  tpch: 5
  everyday: 28
  sql: 27
  sql_scaling: 20
  tracing: 10
  stress: 7
  questions: 4.5
  approx: 9
  workflows: 9
  tuning: 3.5
  interactive: 3.5
