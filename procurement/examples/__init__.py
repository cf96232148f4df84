"""The invented tender and contract of the demo."""
