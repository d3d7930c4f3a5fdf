results:
  reducers:

tables:
  reducers: [reducers]

figures:
  reducers: [reducers]
