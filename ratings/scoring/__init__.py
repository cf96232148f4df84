"""Turns evidence into findings and a tier, by the rules of a method file."""
