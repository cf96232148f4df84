"""Who may open a page of the site, and what every page shares."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django import forms
from django.conf import settings
from django.contrib.auth.decorators import login_required
from django.db.models import Model
from django.http import HttpRequest
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404

from clustervet.errors import InputError
from clustervet.i18n.rendering import render_message

View = Callable[..., HttpResponseBase]


def catalogue_page(view: View) -> View:
    """Needs a sign-in, unless the operator has made the published catalogue public."""
    signed_in = login_required(view)

    @wraps(view)
    def guarded(request: HttpRequest, **route: Any) -> HttpResponseBase:
        return (view if settings.CLUSTERVET_PUBLIC_CATALOGUE else signed_in)(request, **route)

    return guarded


def visible_or_404(model: type[Model], request: HttpRequest, pk: int) -> Any:
    return get_object_or_404(model.objects.visible_to(request.user), pk=pk)  # type: ignore[attr-defined]


def add_errors(form: forms.BaseForm, error: InputError) -> None:
    """Put each problem beside its field, or above the form if it has none."""
    for problem in error.problems:
        if problem.place in form.fields:
            form.add_error(problem.place, render_message(problem.cause))
        else:
            form.add_error(None, str(problem))


def site_context(request: HttpRequest) -> dict[str, Any]:
    return {"public_catalogue": settings.CLUSTERVET_PUBLIC_CATALOGUE}
