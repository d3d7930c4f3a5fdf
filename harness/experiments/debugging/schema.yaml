key: experiments.debugging
$ref: "#/$defs/comparison"
