"""The page for a request that failed, which names a full disk or a failing bucket."""

import sys

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views import defaults

from clustervet.files.store_faults import BUCKET_DOWN, DISK_FULL, BucketError, is_disk_full


def server_error(request: HttpRequest) -> HttpResponse:
    # Not a middleware: the CSRF check spools an upload to disk where none would see it fail.
    if is_disk_full(sys.exception()):
        return render(request, "507.html", {"cause": DISK_FULL}, status=507)
    if isinstance(sys.exception(), BucketError):
        return render(request, "503.html", {"cause": BUCKET_DOWN}, status=503)
    return defaults.server_error(request)
