"""Stored files, the format registry and table reading."""
