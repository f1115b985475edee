"""Fits the reader: `python -m training.reader DATA`."""
