"""Each published claim beside what we measured."""
