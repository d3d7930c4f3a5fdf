comparison("ablation", extra_columns=["without"])
