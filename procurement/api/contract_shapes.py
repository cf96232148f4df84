"""What the API takes and gives for contracts, acceptance, statements and claims."""

from typing import Any

from rest_framework import serializers

from clustervet.api.resources import ReasonSerializer, RequestSerializer, id_field
from clustervet.api.shapes import shape
from clustervet.money import Money
from pricing.terms import Need
from procurement.api.documents import IssuedFileSerializer
from procurement.api.tender_shapes import BidTermsField, TenderTermsField
from procurement.assessment.snapshot import AcceptancePlan
from procurement.models import (
    AcceptanceReport,
    Amendment,
    Claim,
    ClaimLetter,
    Contract,
    Statement,
    Tranche,
)
from procurement.terms.bid import BidTerms


class ContractTrancheSerializer(serializers.ModelSerializer[Tranche]):
    typed_names = serializers.ListField(
        child=serializers.CharField(), help_text="If empty, its acceptance report names its nodes."
    )
    tests_cluster = serializers.IntegerField(
        source="tests_id", help_text="Upload this tranche's tests to `evidence/` with this cluster."
    )

    class Meta:
        model = Tranche
        ref_name = "ContractTranche"
        fields = [
            "id", "contract", "number", "gpus", "nodes", "due_on", "delivered_on", "standing",
            "accepted_on", "tests_cluster", "resized", "dropped", "typed_names",
        ]  # fmt: skip


_WITHDRAWAL = ("withdrawn_at", "withdrawn_by", "withdrawn_reason")


def _user_name(field: str) -> serializers.CharField:
    return serializers.CharField(source=f"{field}.username", allow_null=True)


class AmendmentSerializer(serializers.ModelSerializer[Amendment]):
    effective_on = serializers.DateField(allow_null=True, help_text="Null for a correction.")
    changes = serializers.ListField(
        child=serializers.DictField(), help_text="Each has a dotted `key`, `old` and `new`."
    )
    created_by = _user_name("created_by")
    withdrawn_by = _user_name("withdrawn_by")

    class Meta:
        model = Amendment
        fields = [
            "id", "contract", "version", "effective_on", "changes", "reason", "created_at",
            "created_by", *_WITHDRAWAL,
        ]  # fmt: skip


class ContractSerializer(serializers.ModelSerializer[Contract]):
    withdrawn_by = _user_name("withdrawn_by")
    logs_cluster = serializers.IntegerField(
        source="fleet_id", help_text="Upload each month's logs to `evidence/` with this cluster."
    )
    tranches = ContractTrancheSerializer(many=True)

    class Meta:
        model = Contract
        fields = [
            "id", "title", "reference", "award", "cluster", "logs_cluster", "signed_on", "timezone",
            "tranches", "created_at", "ended_on", *_WITHDRAWAL,
        ]  # fmt: skip


class ContractDetailSerializer(ContractSerializer):
    need = shape(Need)(source="baseline.inputs.tender.need")
    terms = shape(BidTerms)(source="baseline.inputs.bid")
    acceptance_plan = shape(AcceptancePlan)(source="baseline.acceptance")
    amendments = AmendmentSerializer(many=True)
    last_day = serializers.DateField()

    class Meta(ContractSerializer.Meta):
        fields = [
            *ContractSerializer.Meta.fields, "need", "terms", "acceptance_plan", "amendments",
            "last_day",
        ]  # fmt: skip


class AcceptanceReportSerializer(IssuedFileSerializer):
    pdf = serializers.HyperlinkedIdentityField("acceptance-report-pdf")
    snapshot = serializers.HyperlinkedIdentityField("acceptance-report-snapshot")
    withdrawn_by = _user_name("withdrawn_by")

    class Meta:
        model = AcceptanceReport
        fields = [
            "id", "tranche", "version", "as_of", "verdict", "issued_at", "outdated_at",
            "outdated_by", "sha256", "pdf", "snapshot", *_WITHDRAWAL,
        ]  # fmt: skip


class MonthlyStatementSerializer(IssuedFileSerializer):
    credit = shape(Money)(allow_null=True)
    credit_is_minimum = serializers.BooleanField(
        help_text="With gaps or open faults, more may be due."
    )
    pdf = serializers.HyperlinkedIdentityField("statement-pdf")
    pdf_without_prices = serializers.HyperlinkedIdentityField("statement-pdf-without-prices")
    snapshot = serializers.HyperlinkedIdentityField("statement-snapshot")

    class Meta:
        model = Statement
        ref_name = "MonthlyStatement"
        fields = [
            "id", "contract", "month", "version", "availability_percent", "provider_percent",
            "commitment_met", "credit", "credit_is_minimum", "claim_by", "may_terminate",
            "withdrawn", "withdrawn_reason", "reason", "issued_at", "outdated_at", "outdated_by",
            "sha256", "pdf", "pdf_without_prices", "snapshot",
        ]  # fmt: skip


class ClaimLetterSerializer(serializers.ModelSerializer[ClaimLetter]):
    amount = shape(Money)()
    pdf = serializers.HyperlinkedIdentityField("claim-letter-pdf")

    class Meta:
        model = ClaimLetter
        fields = ["id", "claim", "statement", "amount", "issued_at", "pdf"]


class ClaimSerializer(serializers.ModelSerializer[Claim]):
    amount = shape(Money)()
    claim_by = serializers.DateField(allow_null=True)
    overcharge = shape(Money)(
        source="overcharge.total",
        allow_null=True,
        help_text="The part of `amount` that invoices overcharged.",
    )
    pdf = serializers.HyperlinkedIdentityField("claim-pdf")
    number = serializers.CharField()
    replaced_by = serializers.IntegerField(source="replaced_by.pk", allow_null=True)
    outdated = serializers.BooleanField(source="is_stale")
    paid = shape(Money)(allow_null=True, help_text="Against this version.")
    received = shape(Money)(allow_null=True, help_text="Against any version. Null if unknown.")
    outstanding = shape(Money)(allow_null=True, help_text="Below zero if too much was paid.")
    withdrawn_by = _user_name("withdrawn_by")

    class Meta:
        model = Claim
        fields = [
            "id", "contract", "month", "statement", "amount", "claim_by", "state", "sent_on",
            "settled_on", "note", "pdf", "version", "number", "replaces", "replaced_by", "reason",
            "outdated", "paid", "received", "outstanding", "overcharge", *_WITHDRAWAL,
        ]  # fmt: skip


class NewContractSerializer(RequestSerializer):
    award = id_field(required=False, help_text="Or give `tender` and `terms`.")
    tender = TenderTermsField(required=False, help_text="Only its `title` and `need` are required.")
    terms = BidTermsField(required=False, help_text="With `award`, if they changed before signing.")
    cluster = id_field(required=False, help_text="Without `award`: the cluster, if on record.")
    signed_on = serializers.DateField()
    reference = serializers.CharField(
        default="", allow_blank=True, help_text="The contract's, quoted on claims."
    )
    timezone = serializers.CharField(default="UTC")

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        extra = attrs.keys() & {"tender", "cluster"} if "award" in attrs else set()
        missing = set() if "award" in attrs else {"tender", "terms"} - attrs.keys()
        if extra or missing:
            raise serializers.ValidationError(
                dict.fromkeys(sorted(extra), "The award settles this, so leave it out.")
                | dict.fromkeys(sorted(missing), "This is required unless `award` is given.")
            )
        return super().validate(attrs)


class DeliverySerializer(RequestSerializer):
    delivered_on = serializers.DateField()


class NewAmendmentSerializer(ReasonSerializer):
    effective_on = serializers.DateField(
        default=None, allow_null=True, help_text="Left out, it is a correction from the start."
    )
    terms = serializers.DictField(required=False, help_text="A merge patch: null clears a term.")
    need = serializers.DictField(required=False, help_text="A merge patch, likewise.")
    title = serializers.CharField(required=False)
    reference = serializers.CharField(required=False, allow_blank=True)
    signed_on = serializers.DateField(required=False)
    timezone = serializers.CharField(required=False)


class EndSerializer(ReasonSerializer):
    ended_on = serializers.DateField(help_text="Its last day in service.")


class DeliveryCorrectionSerializer(ReasonSerializer):
    delivered_on = serializers.DateField()


class ReportCorrectionSerializer(ReasonSerializer):
    as_of = serializers.DateField(help_text="The day of the verdict. Later tests do not count.")


class NodeNamesSerializer(ReasonSerializer):
    names = serializers.ListField(
        child=serializers.CharField(),
        help_text="Each may be a range, as in `gpu-[01-32]`. With none, its report's names hold.",
    )


class NewStatementSerializer(RequestSerializer):
    month = serializers.DateField(
        input_formats=["iso-8601", "%Y-%m"], help_text="Any day in it, or 2027-04."
    )
    provider_percent = serializers.FloatField(required=False)


class ClaimChangeSerializer(RequestSerializer):
    state = serializers.ChoiceField(Claim.State.choices)
    on = serializers.DateField(required=False, help_text="Today unless given.")
    note = serializers.CharField(default="", allow_blank=True)
    amount = serializers.DecimalField(
        None, None, required=False, help_text="With `paid`. All that is outstanding unless given."
    )


class ClaimCorrectionSerializer(ReasonSerializer):
    state = serializers.ChoiceField(
        Claim.State.choices, required=False, help_text="An earlier one."
    )
    sent_on = serializers.DateField(required=False)
    letter = id_field(required=False, help_text="The one of its letters that was sent.")
    refused_on = serializers.DateField(required=False)
    note = serializers.CharField(required=False, allow_blank=True)


class PaymentCorrectionSerializer(ReasonSerializer):
    amount = serializers.DecimalField(None, None, required=False)
    currency = serializers.CharField(required=False)
    on = serializers.DateField(required=False)
