results:
  scaling:
    inputs: [subject, cluster, input_records, sweep, faults, position]
    variants: [method]
    baselines: [original]
    times: [debug_s, total_s]

tables:
  scaling: [scaling]

figures:
  scaling: [scaling]
