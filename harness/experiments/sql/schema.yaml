type: object
additionalProperties: false
required: [scale, parts, repeats]
properties:
  queries:
    description: By default, every query that has a fault.
    $ref: "#/$defs/names"
    choices: ["datagen.tpc.faults:FAULTS"]
  scale: {type: number, minimum: 0.01, maximum: 1000}
  parts: {type: integer, minimum: 1}
  repeats: {type: integer, minimum: 1}
  spark: {$ref: "#/$defs/settings"}
