"""What writes and reads stored prices."""
