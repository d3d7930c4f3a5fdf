type: object
additionalProperties: false
required: [repeats, warm_up, modes, sizes, clusters, coverage]
properties:
  repeats: {type: integer, minimum: 1}
  warm_up: {type: boolean}
  modes:
    description: Every subject and workload, on the headline cluster.
    type: object
    additionalProperties: false
    required: [scale, variants]
    properties:
      scale: &approx_scale {type: number, minimum: 0}
      scales: {type: object, additionalProperties: *approx_scale}
      variants: &approx_variants
        description: Arguments of rowsift.approximate. The exact job always runs beside them.
        type: array
        minItems: 1
        uniqueItems: true
        items:
          type: object
          additionalProperties: false
          minProperties: 1
          properties:
            sample: &approx_share {type: number, exclusiveMinimum: 0, maximum: 1}
            blocks: *approx_share
            error: *approx_share
            cheaper: {const: true}
          dependentSchemas: {error: {maxProperties: 1}, cheaper: {maxProperties: 1}}
  sizes:
    type: object
    additionalProperties: false
    required: [subjects, scales, variants]
    properties:
      subjects: &approx_names
        $ref: "#/$defs/names"
        choices: [subjects, "harness.experiments.approx.workloads:OWN_WORKLOADS"]
      scales: {type: array, minItems: 1, uniqueItems: true, items: *approx_scale}
      variants: *approx_variants
  clusters:
    type: object
    additionalProperties: false
    required: [subjects, clusters, scale, variants]
    properties:
      subjects: *approx_names
      clusters: {$ref: "#/$defs/clusters"}
      scale: *approx_scale
      variants: *approx_variants
  coverage:
    type: object
    additionalProperties: false
    required: [trials, blocks]
    properties:
      trials: {type: integer, minimum: 1}
      blocks: {type: integer, minimum: 100}
