"""Makes the default models' ONNX graphs straight from their weights, in seconds, without torch."""
