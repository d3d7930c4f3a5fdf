# JSON Schema of the merged configuration.
$schema: https://json-schema.org/draft/2020-12/schema
type: object
additionalProperties: false
required: [size, seed, data_dir, min_lines, partitions, timeout_s, clusters, experiments, reducers, tpch]
properties:
  size: {type: string}
  subjects: {$ref: "#/$defs/names"}
  seed: {type: integer, minimum: 0}
  data_dir: {type: string, minLength: 1}
  min_lines: {type: integer, minimum: 1000}
  partitions: {type: integer, minimum: 1}
  timeout_s: {type: number, exclusiveMinimum: 0}
  spark: {$ref: "#/$defs/settings"}
  clusters:
    type: object
    propertyNames: {pattern: "^[A-Za-z0-9_-]+$"}
    additionalProperties:
      type: object
      additionalProperties: false
      required: [master]
      properties:
        master: {type: string, pattern: '^(standalone|yarn|local(\[.+\])?|local-cluster\[.+\]|(spark|k8s)://.+)$'}
        spark: {$ref: "#/$defs/settings"}
  experiments:
    type: object
    additionalProperties: false
    required: [debugging, clusters, ablation, scaling, detection]
    properties:
      debugging: {$ref: "#/$defs/experiment"}
      clusters: {$ref: "#/$defs/experiment"}
      ablation: {$ref: "#/$defs/experiment"}
      scaling: {$ref: "#/$defs/experiment"}
      detection: {$ref: "#/$defs/experiment"}
  reducers:
    type: object
    additionalProperties: false
    required: [n, ks, trials]
    properties:
      n: {type: integer, minimum: 2}
      ks: {type: array, minItems: 1, uniqueItems: true, items: {type: integer, minimum: 1}}
      trials: {type: integer, minimum: 1}
  tpch:
    type: object
    additionalProperties: false
    required: [queries, scale, parts, repeats, dd_timeout_s]
    properties:
      queries: {$ref: "#/$defs/names"}
      scale: {type: number, minimum: 0.01, maximum: 1000}
      parts: {type: integer, minimum: 1}
      repeats: {type: integer, minimum: 1}
      dd_timeout_s: {type: number, exclusiveMinimum: 0}

$defs:
  names: {type: array, minItems: 1, uniqueItems: true, items: {type: string}}
  settings:
    type: object
    propertyNames: {pattern: '^spark\.'}
    additionalProperties: {type: [string, number, boolean]}
  experiment:
    type: object
    additionalProperties: false
    required: [methods, data]
    properties:
      subjects: {$ref: "#/$defs/names"}
      clusters: {$ref: "#/$defs/names"}
      methods:
        $ref: "#/$defs/names"
        items: {enum: [original, dd, dd-fast, titian, bigsift, rowsift, bigsift-sampled, rowsift-approx]}
      ablate: {type: boolean}
      explain_all: {type: boolean}
      repeats: {type: integer, minimum: 1}
      warm_up_s: {type: number, minimum: 0}
      data:
        type: array
        minItems: 1
        uniqueItems: true
        items:
          type: object
          additionalProperties: false
          required: [scale]
          properties:
            scale: {type: number, minimum: 0}
            faults: {type: integer, minimum: 1}
            position: {type: number, minimum: 0, maximum: 1}
            sweep: {enum: [size, position, faults]}
