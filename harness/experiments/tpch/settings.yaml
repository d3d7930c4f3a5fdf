smoke:
  queries: [q6]
  scale: 0.01
  parts: 2
  repeats: 1
  dd_timeout_s: 0.5

standard:
  queries: [q1, q3, q4, q5, q6, q9, q10, q14]
  scale: 1
  parts: 8
  repeats: 3
  dd_timeout_s: 45

paper:
  queries: [q1, q3, q4, q5, q6, q9, q10, q14]
  scale: 100
  parts: 200
  repeats: 3
  dd_timeout_s: 3600
