"""Writing a model as an ONNX graph, and checking it against PyTorch."""
