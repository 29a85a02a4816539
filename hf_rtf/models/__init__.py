"""The models and the pipeline.

These files are copied into every saved model, so they stay in one flat folder, import each other
as `from .x import y`, and import nothing else of hf_rtf.
"""
