"""The overhead of the interactive primitives over the plain job."""
