key: experiments.detection
$ref: "#/$defs/comparison"
