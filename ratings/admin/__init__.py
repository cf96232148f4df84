from ratings.admin import catalogue, evidence, ratings, results, uploads

__all__ = ["catalogue", "evidence", "ratings", "results", "uploads"]
