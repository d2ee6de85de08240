"""Trains the networks with PyTorch and exports them to ONNX. Not shipped."""
