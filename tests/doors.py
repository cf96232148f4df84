"""The ways in which one user can do the same deed. Each returns the errors shown, by field."""

import tomli_w
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client

from clustervet.accounts.models import Activity
from tests.procurement.pages.browsing import Controls
from tests.support import bearer


class Doors:
    def __init__(self, user):
        self.user, self.browser, self.program = user, Client(), Client(headers=bearer(user))
        self.browser.force_login(user)

    def page(self, url, **changes):
        """Open the form on a page of the site or the admin, change these fields and send it."""
        shown = Controls(self.browser.get(url).text).values
        shown = {name: value for name, value in shown.items() if name and name[0] != "_"}
        return self.post(url, **shown | changes)

    def post(self, url, **fields):
        response = self.browser.post(url, fields)
        if response.status_code == 302:
            return {}
        assert response.status_code == 200
        context = response.context
        if "adminform" not in context:
            errors = dict(context["form"].errors)
            errors |= {p.place: [str(p.cause)] for p in context.get("problems") or ()}
            return errors
        errors = dict(context["adminform"].form.errors)
        for inline in context["inline_admin_formsets"]:
            errors |= {name: said for row in inline.formset.errors for name, said in row.items()}
        return errors

    def api(self, method, path, **body):
        sent = (body,) if "files" in body else (body, "application/json")
        response = getattr(self.program, method)(f"/api/v1/{path}/", *sent)
        assert response.status_code in (200, 201, 202, 400), response.text
        return response.json().get("errors", {})


def toml_file(terms):
    return SimpleUploadedFile("bid.toml", tomli_w.dumps(terms).encode())


class Log:
    """The entries that were added since it was made or last read."""

    def __init__(self):
        self._seen = set(Activity.unscoped.values_list("pk", flat=True))

    def read(self):
        entries = list(Activity.unscoped.exclude(pk__in=self._seen).order_by("pk"))
        self._seen |= {entry.pk for entry in entries}
        return [(e.username, e.action, e.record_kind, e.detail, e.owner) for e in entries]
