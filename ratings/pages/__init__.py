"""The catalogue as buyers read it on the site."""
