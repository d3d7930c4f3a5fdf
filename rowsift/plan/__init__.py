"""An RDD job as data: record-at-a-time steps, cut into stages at each shuffle."""

from rowsift.plan.model import Branch, Combiner, Plan, Shuffle, Sort
from rowsift.plan.recording import NotUnderstood, record
from rowsift.plan.replicas import Replicas

__all__ = ["Branch", "Combiner", "NotUnderstood", "Plan", "Replicas", "Shuffle", "Sort", "record"]
