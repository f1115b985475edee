"""Reads text that is placed on pages, as in a PDF or a scan, in the way that a person would."""
