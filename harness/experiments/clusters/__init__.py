"""The debugging methods on each kind of cluster."""
