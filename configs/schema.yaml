# JSON Schema of the merged configuration.
$schema: https://json-schema.org/draft/2020-12/schema
type: object
additionalProperties: false
required: [size, seed, data_dir, min_lines, partitions, timeout_s, clusters, experiments, reducers, tpch,
           approx, workflows, tuning, interactive]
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
  approx:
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
          subjects: &approx_names {type: array, minItems: 1, uniqueItems: true, items: {type: string}}
          scales: {type: array, minItems: 1, uniqueItems: true, items: *approx_scale}
          variants: *approx_variants
      clusters:
        type: object
        additionalProperties: false
        required: [subjects, clusters, scale, variants]
        properties:
          subjects: *approx_names
          clusters: *approx_names
          scale: *approx_scale
          variants: *approx_variants
      coverage:
        type: object
        additionalProperties: false
        required: [trials, blocks]
        properties:
          trials: {type: integer, minimum: 1}
          blocks: {type: integer, minimum: 100}
  workflows:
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
  tuning:
    type: object
    additionalProperties: false
    required: [part_lines, timeout_s, round_trip, pushdown, variants]
    properties:
      part_lines: {type: integer, minimum: 100}
      timeout_s: {type: number, exclusiveMinimum: 0}
      round_trip:
        type: object
        additionalProperties: false
        required: [cluster, repeats, parts, spark]
        properties:
          cluster: {type: string}
          repeats: {type: integer, minimum: 1}
          parts: {type: array, minItems: 1, uniqueItems: true, items: {type: integer, minimum: 1}}
          spark: {type: object, additionalProperties: {type: string}}
      pushdown:
        type: object
        additionalProperties: false
        required: [cluster, repeats, rows]
        properties:
          cluster: {type: string}
          repeats: {type: integer, minimum: 1}
          rows: {type: integer, minimum: 1000}
          pairs:
            type: array
            minItems: 1
            uniqueItems: true
            items:
              enum: [date_string, date_cast_to_string, string_date, string_int, string_in_ints,
                     int_string, int_bigint, bigint_double]
      variants:
        type: object
        additionalProperties: false
        required: [cluster, repeats, parts, partitions]
        properties:
          cluster: {type: string}
          repeats: {type: integer, minimum: 1}
          parts: {type: integer, minimum: 1}
          partitions: {type: integer, minimum: 1}
  interactive:
    type: object
    additionalProperties: false
    required: [subjects, scale, repeats]
    properties:
      subjects: {type: array, items: {type: string}, minItems: 1, uniqueItems: true}
      scale: {type: number, minimum: 0}
      repeats: {type: integer, minimum: 1}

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
