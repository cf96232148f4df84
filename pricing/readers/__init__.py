"""Readers of price files."""
