"""Root URLs. Apps are named as strings, so that this layer imports none of them."""

from django.contrib import admin
from django.urls import include, path
from django.views.generic import RedirectView

from clustervet import views
from clustervet.operations import views as operations

_API = [
    "clustervet.jobs.api",
    "ratings.api",
    "ratings.api_evidence",
    "ratings.api_results",
    "pricing.api",
    "pricing.api_calculators",
    "pricing.api_shortlist",
    "procurement.api",
    "procurement.api_tenders",
    "procurement.api_contracts",
]

handler500 = "clustervet.store_faults.server_error"

urlpatterns = [
    path("healthz", operations.healthz, name="healthz"),
    path("readyz", operations.readyz, name="readyz"),
    path("metrics", operations.metrics, name="metrics"),
    path("admin/password_change/", RedirectView.as_view(pattern_name="account-password")),
    path("admin/", admin.site.urls),
    path("", include("clustervet.accounts.pages.urls")),
    path("", include("ratings.watch_pages")),
    path("", include("ratings.pages.urls")),
    path("", include("pricing.pages.urls")),
    path("api/schema/", views.Schema.as_view(), name="schema"),
    path("api/docs/", views.api_docs, name="api-docs"),
    path("api/v1/", views.api_root, name="api-root"),
    *(path("api/v1/", include(module)) for module in _API),
    path("", include("procurement.pages.urls")),
    path("contracts/", include("procurement.pages.contracts.urls")),
]
