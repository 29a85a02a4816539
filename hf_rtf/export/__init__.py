"""RTF models as ONNX files."""
