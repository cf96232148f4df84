"""Tests a delivered tranche against its plan, and dates what follows."""
