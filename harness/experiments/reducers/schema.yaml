type: object
additionalProperties: false
required: [n, ks, trials]
properties:
  n: {type: integer, minimum: 2}
  ks: {type: array, minItems: 1, uniqueItems: true, items: {type: integer, minimum: 1}}
  trials: {type: integer, minimum: 1}
