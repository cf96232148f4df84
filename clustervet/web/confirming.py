"""The page that says what a mend will do, asks why, and then does it."""

from collections.abc import Callable, Mapping, Sequence

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from clustervet.errors import InputError
from clustervet.web.pages import add_errors


def confirm(
    request: HttpRequest,
    act: Callable[..., object],
    *,
    title: str,
    effects: Sequence[str],
    button: str,
    done: str,
    back: str,
    fields: Mapping[str, forms.Field] | None = None,
) -> HttpResponse:
    """`act` is a service, and is given `user`, `reason` and each of `fields` by name."""
    form = forms.Form(request.POST if request.method == "POST" else None)
    form.fields.update(fields or {})
    form.fields["reason"] = forms.CharField(
        help_text="It is kept with your name and the time.",
        widget=forms.Textarea({"rows": 2}),
    )
    if form.is_valid():
        try:
            act(user=request.user, **form.cleaned_data)
        except InputError as error:
            add_errors(form, error)
        else:
            messages.success(request, done)
            return redirect(back)
    context = {"title": title, "effects": effects, "button": button, "back": back, "form": form}
    return render(request, "site/confirm.html", context)
