"""Stops the guessing of passwords. Failures are counted in the database, for every process."""

from typing import Any

from axes.backends import AxesStandaloneBackend
from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render


class LockoutBackend(AxesStandaloneBackend):
    def authenticate(self, request: HttpRequest | None, **credentials: Any) -> None:
        # With no request the caller is code on the server, such as a shell or a test.
        if request is not None:
            super().authenticate(request, **credentials)


def locked_out(request: HttpRequest, *_: object) -> HttpResponse:
    seconds = int(settings.AXES_COOLOFF_TIME.total_seconds())
    response = render(request, "registration/locked.html", {"minutes": seconds // 60}, status=429)
    response["Retry-After"] = seconds
    return response
