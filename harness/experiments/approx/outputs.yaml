results:
  approx:
    inputs: [subject, cluster, sweep, input_records]
    variants: [mode, setting]
    baselines: [exact]
  coverage:

tables:
  approx: [approx]
  approx_sizes: [approx]
  approx_clusters: [approx]
  coverage: [coverage]
  approx_targets: [approx, coverage]

figures:
  approx_error: [approx]
  approx_sizes: [approx]
  coverage: [coverage]
