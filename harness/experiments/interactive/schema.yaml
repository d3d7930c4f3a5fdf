type: object
additionalProperties: false
required: [subjects, scale, repeats]
properties:
  subjects: {$ref: "#/$defs/subjects"}
  scale: {type: number, minimum: 0}
  repeats: {type: integer, minimum: 1}
