"""What the site and the admin draw alike."""
