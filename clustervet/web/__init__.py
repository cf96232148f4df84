"""What every page of the site shares: guards and middleware."""
