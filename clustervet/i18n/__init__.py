"""Messages, their rendering in a language, and their translations."""
