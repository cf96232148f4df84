"""Messages, their rendering in a language, and the translation catalogues."""
