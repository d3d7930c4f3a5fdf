smoke:
  sizes: {seven_jobs: 500, tf_idf: 100, report: 5000, skewed: 100}
  plans: [chained, rule_based, optimized]
  partitions: 1
  repeats: 1
  warm_up: 0

standard:
  sizes: {seven_jobs: 80000, tf_idf: 14000, report: 1400000, skewed: 20000}
  plans: [chained, unpacked, rule_based, optimized]
  partitions: 4
  repeats: 3
  warm_up: 2000

paper:
  sizes: {seven_jobs: 8000000, tf_idf: 1400000, report: 140000000, skewed: 2000000}
  plans: [chained, unpacked, rule_based, optimized]
  partitions: 64
  repeats: 3
  warm_up: 2000
