"""Sessions, Java, and every call on Spark that is private or depends on its version."""
