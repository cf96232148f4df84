from django.contrib import admin

from procurement.admin.dossiers import IssuedAdmin
from procurement.models import AcceptanceReport


@admin.register(AcceptanceReport)
class AcceptanceReportAdmin(IssuedAdmin):
    list_display = ["tranche", "version", "verdict", "as_of", "issued_at", "outdated"]
    list_filter = ["verdict"]
    list_select_related = ["tranche__contract"]
    search_fields = ["tranche__contract__title", "pdf__sha256"]
    fields = [*list_display, "issued_by"]
