"""RDD jobs: their plans, and lineage through them."""
