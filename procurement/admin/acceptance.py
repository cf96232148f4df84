from django.contrib import admin

from clustervet.admin_base import ReadOnlyAdmin
from procurement.models import AcceptanceReport


@admin.register(AcceptanceReport)
class AcceptanceReportAdmin(ReadOnlyAdmin):
    list_display = ["tranche", "version", "verdict", "as_of", "issued_at"]
    list_filter = ["verdict"]
    list_select_related = ["tranche__contract"]
    search_fields = ["tranche__contract__title", "pdf__sha256"]
    fields = [*list_display, "issued_by"]
