results:
  stress:

tables:
  stress: [stress]

figures:
  stress: [stress]
