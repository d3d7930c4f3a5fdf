results:
  workflows:
    inputs: [workflow, output_records]
    variants: [plan]
    baselines: [as_written]

tables:
  workflows: [workflows]
  workflows_speedups: [workflows]
  workflows_targets: [workflows]

figures:
  workflows: [workflows]
  workflows_costs: [workflows]
