"""Scores for extracted facts. Plain Python: no torch."""
