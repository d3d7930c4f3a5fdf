# Causes of k among n items.
smoke: {n: 200, ks: [1, 2, 4], trials: 2}

standard: {n: 10000, ks: [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20], trials: 5}

paper: {n: 10000, ks: [1, 2, 4, 8, 12, 16, 20], trials: 30}
