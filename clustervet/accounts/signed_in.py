"""The user behind a request."""

from functools import wraps
from typing import Any, cast

from django.contrib.auth.decorators import login_required
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest
from django.http.response import HttpResponseBase

from clustervet.accounts.models import User
from clustervet.web.pages import View


def user_of(request: Any) -> User:
    return cast(User, request.user)


def procurement_page(view: View) -> View:
    """For a page that names no record. One that does uses `visible_or_404`."""

    @wraps(view)
    def guarded(request: HttpRequest, **route: Any) -> HttpResponseBase:
        if user_of(request).procures_for is None:
            raise PermissionDenied
        return view(request, **route)

    return login_required(guarded)
