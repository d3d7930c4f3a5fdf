schema: {type: object}
smoke: {}
standard: {}
paper: {}
