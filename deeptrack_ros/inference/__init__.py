"""Runs networks through ONNX Runtime. Nothing here needs torch."""
