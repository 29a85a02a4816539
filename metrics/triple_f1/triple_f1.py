"""The entry point for `evaluate.load`; the metric itself is in the hf-rtf package."""

from hf_rtf.scoring.metric import TripleF1

__all__ = ["TripleF1"]
