comparison("clusters")
