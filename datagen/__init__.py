"""Seeded input data with planted faults, and a manifest of where they lie.

Spark's executors import this package along with a subject, so nothing here loads NumPy, Arrow or
Faker until `generate` is called.
"""

from datagen.dataset import generate
from datagen.manifest import Fault, Manifest, Part
from datagen.spec import Site, Spec

__all__ = ["Fault", "Manifest", "Part", "Site", "Spec", "generate"]
