"""Which records fed a failure. Lineage only suggests where to look; Spark judges the answer."""
