smoke:
  cases:
    - {job: rdd_cast, rows: 100, bad: 2}
  repeats: 1

standard:
  cases:
    - {job: cast, rows: 2000}
    - {job: udf, rows: 2000}
    - {job: cast, rows: 2000000}
    - {job: udf, rows: 2000000}
    - {job: cast, rows: 20000, bad: 200}
    - {job: total, rows: 20000, bad: 200}
    - {job: rdd_cast, rows: 20000, bad: 200}
    - {job: rdd_total, rows: 20000, bad: 200}
    - {job: wide, rows: 2000, size: 2000}
    - {job: chain, rows: 2000, size: 200}
  repeats: 3
