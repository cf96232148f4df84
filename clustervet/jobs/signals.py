from django.dispatch import Signal

#: Sent once by each worker, of either kind, before it takes a job.
worker_started = Signal()
#: Sent about once a minute, by beat's sweep or the embedded worker, for work that falls due.
time_passed = Signal()
