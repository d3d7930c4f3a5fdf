type: object
additionalProperties: false
required: [cases, repeats]
properties:
  cases:
    type: array
    minItems: 1
    items:
      type: object
      additionalProperties: false
      required: [job, rows]
      properties:
        job: {enum: [cast, udf, total, rdd_cast, rdd_total, wide, chain]}
        rows: {type: integer, minimum: 10}
        bad: {description: "How many rows are bad; 1 by default.", type: integer, minimum: 1}
        size: {description: "The columns of `wide`, or the steps of `chain`.", type: integer, minimum: 1}
      if: {properties: {job: {enum: [wide, chain]}}}
      then: {required: [size]}
  repeats: {type: integer, minimum: 1}
