schema:
  type: object
  additionalProperties: false
  required: [sizes, plans, partitions, repeats, warm_up]
  properties:
    sizes:
      description: Orders, documents, sales and meters. A workflow of size 0 is left out.
      type: object
      additionalProperties: false
      required: [seven_jobs, tf_idf, report, skewed]
      properties:
        seven_jobs: {type: integer, minimum: 0}
        tf_idf: {type: integer, minimum: 0}
        report: {type: integer, minimum: 0}
        skewed: {type: integer, minimum: 0}
    plans:
      description: The plans that are compared with as_written, which always runs.
      type: array
      uniqueItems: true
      items: {enum: [chained, unpacked, rule_based, optimized]}
    partitions: {type: integer, minimum: 1, description: Of each input.}
    repeats: {type: integer, minimum: 1}
    warm_up: {type: integer, minimum: 0, description: The size of an untimed run of seven_jobs.}
smoke:
  sizes: {seven_jobs: 500, tf_idf: 100, report: 5000, skewed: 100}
  plans: [chained, rule_based, optimized]
  partitions: 1
  repeats: 1
  warm_up: 0
standard:
  sizes: {seven_jobs: 80000, tf_idf: 14000, report: 1400000, skewed: 20000}
  plans: [chained, unpacked, rule_based, optimized]
  partitions: 4
  repeats: 3
  warm_up: 2000
paper:
  sizes: {seven_jobs: 8000000, tf_idf: 1400000, report: 140000000, skewed: 2000000}
  plans: [chained, unpacked, rule_based, optimized]
  partitions: 64
  repeats: 3
  warm_up: 2000
