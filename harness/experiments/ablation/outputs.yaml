results:
  ablation:
    inputs: [subject, cluster, input_records]
    variants: [method, without]
    baselines: [original]
    times: [debug_s, total_s]

tables:
  ablation: [ablation]

figures:
  ablation: [ablation]
