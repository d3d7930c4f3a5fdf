tables:
  targets: [debugging, scaling, reducers]
