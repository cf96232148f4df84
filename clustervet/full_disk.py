"""Tells a full disk from other faults, and says so to whoever sent the request."""

import errno
import sys

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views import defaults

from clustervet.messages import msg

DISK_FULL = msg(
    "disk.full",
    "The server's disk is full, so this was not saved. Try again once its operator has made room.",
)


def is_disk_full(error: BaseException | None) -> bool:
    if isinstance(error, OSError):
        return error.errno in (errno.ENOSPC, errno.EDQUOT)
    from_database = error and error.__cause__
    return (
        getattr(from_database, "sqlite_errorname", "") == "SQLITE_FULL"
        or getattr(from_database, "sqlstate", "") == "53100"
    )


def server_error(request: HttpRequest) -> HttpResponse:
    # Not a middleware: the CSRF check spools an upload to disk where none would see it fail.
    if is_disk_full(sys.exception()):
        return render(request, "507.html", {"cause": DISK_FULL}, status=507)
    return defaults.server_error(request)
