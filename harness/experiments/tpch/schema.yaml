type: object
additionalProperties: false
required: [queries, scale, parts, repeats, dd_timeout_s]
properties:
  queries: {$ref: "#/$defs/names", choices: ["datagen.tpc.names:TPCH_NUMBERS"]}
  methods:
    description: Those that run in each repeat. The baseline always runs last, once.
    $ref: "#/$defs/methods"
  scale: {type: number, minimum: 0.01, maximum: 1000}
  parts: {type: integer, minimum: 1}
  repeats: {type: integer, minimum: 1}
  dd_timeout_s: {type: number, exclusiveMinimum: 0}
