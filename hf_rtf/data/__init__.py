"""Labelled data: users' files, the benchmarks, and where labels lie in their text."""
