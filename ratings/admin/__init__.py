from ratings.admin import catalogue, evidence, ratings, results

__all__ = ["catalogue", "evidence", "ratings", "results"]
