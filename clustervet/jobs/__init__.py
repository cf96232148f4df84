"""Background work. The job row is the source of truth; Celery only distributes it."""
