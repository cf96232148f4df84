from ratings.admin import (
    clusters,
    disclosures,
    evidence,
    methods,
    providers,
    ratings,
    results,
    uploads,
)

__all__ = [
    "clusters",
    "disclosures",
    "evidence",
    "methods",
    "providers",
    "ratings",
    "results",
    "uploads",
]
