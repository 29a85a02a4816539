"""The entry point for `evaluate.load`; the metric itself is in the hf-rtf package."""

from hf_rtf.scoring.metric import RecordF1

__all__ = ["RecordF1"]
