"""DataFrame and SQL jobs: tracing and probing by rewriting their plans."""
