schema:
  type: object
  additionalProperties: false
  required: [subjects, scale, repeats]
  properties:
    subjects: {type: array, items: {type: string}, minItems: 1, uniqueItems: true}
    scale: {type: number, minimum: 0}
    repeats: {type: integer, minimum: 1}

smoke: {subjects: [weather_analysis], scale: 0, repeats: 1}
# Groups, a sum over many keys, and a combiner that changes its accumulator.
standard: {subjects: [weather_analysis, rating_frequency, inverted_index], scale: 0.17, repeats: 3}
paper: {subjects: [weather_analysis, rating_frequency, inverted_index], scale: 10, repeats: 3}
