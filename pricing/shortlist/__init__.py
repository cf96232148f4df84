"""Ranks published clusters for one workload, by cost per useful GPU-hour."""
