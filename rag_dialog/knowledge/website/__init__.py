"""Crawls a website for the documents under one URL."""
