"""Who may read without a token, and how often anyone may ask."""

import logging
import time
from typing import Any

from django.conf import settings
from django.core.cache import caches
from rest_framework.permissions import SAFE_METHODS, IsAuthenticated
from rest_framework.request import Request
from rest_framework.throttling import BaseThrottle

_WINDOW_SECONDS = 60
_log = logging.getLogger(__name__)


class CatalogueReader(IsAuthenticated):
    def has_permission(self, request: Request, view: Any) -> bool:
        public = settings.CLUSTERVET_PUBLIC_CATALOGUE and request.method in SAFE_METHODS
        return public or super().has_permission(request, view)


class RateLimit(BaseThrottle):
    """Counts each minute's requests by token, or else by user, or else by address."""

    def allow_request(self, request: Request, view: Any) -> bool:
        minute, self._second = divmod(time.time(), _WINDOW_SECONDS)
        limits = {"all": settings.CLUSTERVET_API_REQUESTS_PER_MINUTE}
        if getattr(view, "calculates", False):
            limits["calculations"] = settings.CLUSTERVET_API_CALCULATIONS_PER_MINUTE
        caller = getattr(request.auth, "key", None) or request.user.pk or self.get_ident(request)
        return all(
            _count(f"{scope}:{minute:.0f}:{caller}") <= limit
            for scope, limit in limits.items()
            if limit
        )

    def wait(self) -> float:
        return _WINDOW_SECONDS - self._second


def _count(key: str) -> int:
    counters = caches["api-rates"]
    try:
        return 1 if counters.add(key, 1, 2 * _WINDOW_SECONDS) else counters.incr(key)
    except Exception as error:  # Whatever stops the counting must not stop the API.
        _log.warning("A request was not counted towards its rate limit: %s", error)
        return 0
