"""An RDD job as data: record-at-a-time steps, cut into stages at each shuffle."""

from rowsift.rdd.plan.model import Branch, Combiner, Plan, Shuffle, Sort
from rowsift.rdd.plan.recording import NotUnderstood, record
from rowsift.rdd.plan.replicas import Replicas

__all__ = ["Branch", "Combiner", "NotUnderstood", "Plan", "Replicas", "Shuffle", "Sort", "record"]
