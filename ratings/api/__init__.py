"""The API's providers, clusters, ratings, evidence and results."""
