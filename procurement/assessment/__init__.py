"""Judges one bid against its tender."""
