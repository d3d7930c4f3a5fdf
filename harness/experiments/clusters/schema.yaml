key: experiments.clusters
$ref: "#/$defs/comparison"
