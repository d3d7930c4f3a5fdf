type: object
additionalProperties: false
required: [queries, scales, parts, repeats]
properties:
  queries: {$ref: "#/$defs/names", choices: ["datagen.tpc.faults:FAULTS"]}
  scales:
    description: The largest is held to the targets, and its memory is compared with the smallest's.
    type: array
    minItems: 1
    uniqueItems: true
    items: {type: number, minimum: 0.01, maximum: 1000}
  parts: {type: integer, minimum: 1}
  repeats: {type: integer, minimum: 1}
  spark: {$ref: "#/$defs/settings"}
