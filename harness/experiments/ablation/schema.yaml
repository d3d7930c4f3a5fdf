key: experiments.ablation
$ref: "#/$defs/comparison"
