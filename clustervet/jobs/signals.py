from django.dispatch import Signal

#: Sent once by each worker, of either kind, before it takes a job.
worker_started = Signal()
