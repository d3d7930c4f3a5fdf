"""The experiments, one folder each. `harness.catalog` finds them; see docs/reproducing.md."""
