from ratings.admin import clusters, evidence, providers, ratings, results, uploads

__all__ = ["clusters", "evidence", "providers", "ratings", "results", "uploads"]
