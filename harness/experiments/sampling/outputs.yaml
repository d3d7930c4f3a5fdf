results:
  detection:

tables:
  sampling: [debugging]
  sampling_clusters: [clusters]
  sampling_targets: [debugging]
  detection: [detection]

figures:
  sampling: [debugging]
  detection: [detection]
