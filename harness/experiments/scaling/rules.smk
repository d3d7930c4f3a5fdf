comparison("scaling", extra_columns=["sweep"])
