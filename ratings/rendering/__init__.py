"""What the site, the admin and dossiers draw alike."""
