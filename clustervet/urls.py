"""Root URLs. Apps are named as strings, so that this layer imports none of them."""

from django.contrib import admin
from django.urls import include, path
from django.views.generic import RedirectView

from clustervet.api import views
from clustervet.operations import views as operations
from clustervet.web import unsent

_API = ["clustervet.api.jobs", "ratings.api.urls", "pricing.api.urls", "procurement.api.urls"]

handler500 = "clustervet.web.errors.server_error"

urlpatterns = [
    path("healthz", operations.healthz, name="healthz"),
    path("readyz", operations.readyz, name="readyz"),
    path("metrics", operations.metrics, name="metrics"),
    path(
        "admin/password_change/",
        RedirectView.as_view(pattern_name="account-password"),
        name="admin-password",
    ),
    path("accounts/unsent/", unsent.page, name="unsent-form"),
    path("admin/", admin.site.urls),
    path("", include("clustervet.accounts.pages.urls")),
    path("", include("ratings.pages.watches")),
    path("", include("ratings.pages.urls")),
    path("", include("pricing.pages.urls")),
    path("api/schema/", views.Schema.as_view(), name="schema"),
    path("api/docs/", views.api_docs, name="api-docs"),
    path("api/collect/", include("procurement.api.collect")),
    path("api/v1/", views.api_root, name="api-root"),
    *(path("api/v1/", include(module)) for module in _API),
    path("", include("procurement.pages.urls")),
    path("contracts/", include("procurement.pages.contracts.urls")),
]
