"""Judges one bid against its tender, and compares the judged bids."""
