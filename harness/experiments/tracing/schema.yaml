type: object
additionalProperties: false
required: [scales, parts, timeout_s]
properties:
  queries:
    description: By default, all of TPC-DS.
    $ref: "#/$defs/names"
    choices: ["datagen.tpc.names:TPCH", "datagen.tpc.names:TPCDS"]
  scales:
    description: A query is traced at the first of these at which it has an output.
    type: array
    minItems: 1
    items: {type: number, minimum: 0.01, maximum: 1000}
  parts: {type: integer, minimum: 1}
  timeout_s: {type: number, exclusiveMinimum: 0}
  spark: {$ref: "#/$defs/settings"}
