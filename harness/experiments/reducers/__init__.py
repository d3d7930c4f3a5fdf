"""The probes that each reducer needs, with no Spark."""
