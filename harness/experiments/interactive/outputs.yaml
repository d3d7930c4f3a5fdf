results:
  interactive:
    inputs: [subject, input_records]
    variants: [method]
    baselines: [original]

tables:
  interactive: [interactive]
  interactive_targets: [interactive]

figures:
  interactive: [interactive]
