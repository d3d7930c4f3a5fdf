# Published figures, shown beside ours. They come from Scala programs on a cluster, over tens of
# gigabytes, so only ratios are compared, never seconds.
bigsift:
  credit: >-
    Gulzar, Interlandi, Han, Li, Condie and Kim, Automated Debugging in Data-Intensive Scalable
    Computing, SoCC 2017. The times are from the authors' talk.
  # dd_s and bigsift_s leave out the first run of the job. speedup is dd_s / bigsift_s as published.
  subjects:
    movie_histogram: {job_s: 56.2, dd_s: 232.8, bigsift_s: 17.3, speedup: 13.5}
    inverted_index: {job_s: 107.7, dd_s: 584.2, bigsift_s: 13.4, speedup: 43.6}
    rating_histogram: {job_s: 40.3, dd_s: 263.4, bigsift_s: 16.6, speedup: 15.9}
    sequence_count: {job_s: 356.0, dd_s: 13772.1, bigsift_s: 208.8, speedup: 66.0}
    rating_frequency: {job_s: 77.5, dd_s: 437.9, bigsift_s: 14.9, speedup: 29.5}
    college_student: {job_s: 53.1, dd_s: 235.3, bigsift_s: 31.8, speedup: 7.4}
    weather_analysis: {job_s: 238.5, dd_s: 999.1, bigsift_s: 89.9, speedup: 11.1}
    transit_analysis: {job_s: 45.5, dd_s: 375.8, bigsift_s: 20.2, speedup: 18.6}
