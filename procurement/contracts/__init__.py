"""What each month of a contract came to."""
