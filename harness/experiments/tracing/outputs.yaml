results:
  tracing:

tables:
  tracing: [tracing]

figures:
  tracing: [tracing]
