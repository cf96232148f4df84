"""For an operator to look at. Procurement runs its contracts on the site."""

from django.contrib import admin

from clustervet.admin.base import ReadOnlyAdmin
from procurement.admin.dossiers import IssuedAdmin
from procurement.models import Claim, Contract, Invoice, RenewalBrief, Statement


@admin.register(Contract)
class ContractAdmin(ReadOnlyAdmin):
    list_display = fields = ["title", "owner", "signed_on", "timezone"]
    list_select_related = ["owner"]
    search_fields = ["title"]


@admin.register(Statement)
class StatementAdmin(IssuedAdmin):
    list_display = fields = [
        "contract",
        "month",
        "version",
        "availability_percent",
        "claim_by",
        "outdated",
    ]
    list_select_related = ["contract"]
    search_fields = ["contract__title"]


@admin.register(Claim)
class ClaimAdmin(ReadOnlyAdmin):
    list_display = fields = ["contract", "month", "state", "sent_on", "settled_on"]
    list_select_related = ["contract"]
    list_filter = ["state"]
    search_fields = ["contract__title"]


@admin.register(Invoice)
class InvoiceAdmin(ReadOnlyAdmin):
    list_display = fields = ["contract", "number", "issued_on", "format", "withdrawn_at"]
    list_select_related = ["contract"]
    search_fields = ["contract__title", "number"]


@admin.register(RenewalBrief)
class RenewalBriefAdmin(IssuedAdmin):
    list_display = fields = ["contract", "version", "language", "as_of", "outdated"]
    list_select_related = ["contract"]
    search_fields = ["contract__title"]
