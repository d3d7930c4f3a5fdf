smoke: {queries: [h6], scales: [0.01], parts: 2, repeats: 1}

standard:
  queries: [h1, h3, h18, ds7, ds36, ds98]
  scales: [1, 10]
  parts: 8
  repeats: 1
  spark: {spark.driver.memory: 4g} # As in `sql`.

paper: {queries: [h1, h3, h18, ds7, ds36, ds98], scales: [1, 10, 100], parts: 200, repeats: 3}
