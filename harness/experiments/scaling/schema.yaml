key: experiments.scaling
$ref: "#/$defs/comparison"
