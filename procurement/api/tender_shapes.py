"""What the API takes and gives for tenders, bids and awards."""

from django.conf import settings
from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from clustervet.api.resources import ReasonSerializer, RequestSerializer, id_field
from clustervet.api.shapes import shape
from procurement.api.documents import DossierSerializer
from procurement.models import Award, Bid, ContractTerms, Tender
from procurement.terms.bid import BidTerms
from procurement.terms.tender import TenderTerms


class TenderSerializer(serializers.ModelSerializer[Tender]):
    terms = shape(TenderTerms)()
    award = serializers.IntegerField(source="award.pk", allow_null=True)
    cancelled_at = serializers.DateTimeField(source="withdrawn_at", allow_null=True)
    cancelled_by = serializers.CharField(source="withdrawn_by.username", allow_null=True)
    cancelled_reason = serializers.CharField(source="withdrawn_reason")

    class Meta:
        model = Tender
        fields = [
            "id", "title", "terms", "bids", "award", "created_at", "cancelled_at", "cancelled_by",
            "cancelled_reason",
        ]  # fmt: skip


class BidSerializer(serializers.ModelSerializer[Bid]):
    revision = serializers.IntegerField(source="revision.number")
    terms = shape(BidTerms)(source="revision.terms")
    dossier = DossierSerializer(source="latest_dossier", allow_null=True)
    withdrawn_by = serializers.CharField(source="withdrawn_by.username", allow_null=True)

    class Meta:
        model = Bid
        fields = [
            "id", "tender", "name", "cluster", "revision", "terms", "dossier", "created_at",
            "withdrawn_at", "withdrawn_by", "withdrawn_reason",
        ]  # fmt: skip


class BidRevisionSerializer(serializers.ModelSerializer[ContractTerms]):
    terms = shape(BidTerms)()
    created_by = serializers.CharField(source="created_by.username", allow_null=True)

    class Meta:
        model = ContractTerms
        fields = ["id", "bid", "number", "terms", "created_at", "created_by"]


class AwardSerializer(serializers.ModelSerializer[Award]):
    decided_by = serializers.CharField(source="decided_by.username")
    undone_at = serializers.DateTimeField(source="withdrawn_at", allow_null=True)
    undone_by = serializers.CharField(source="withdrawn_by.username", allow_null=True)
    undone_reason = serializers.CharField(source="withdrawn_reason")

    class Meta:
        model = Award
        fields = [
            "id", "tender", "bid", "gpus", "dossier", "comparison", "reason", "decided_by",
            "decided_at", "undone_at", "undone_by", "undone_reason",
        ]  # fmt: skip


@extend_schema_field(shape(TenderTerms))
class TenderTermsField(serializers.DictField):
    pass


@extend_schema_field(shape(BidTerms))
class BidTermsField(serializers.DictField):
    pass


class NewTenderSerializer(RequestSerializer):
    terms = TenderTermsField()


class TenderChangeSerializer(NewTenderSerializer):
    reason = serializers.CharField(
        default="",
        allow_blank=True,
        help_text="Required to change a locked award rule, or the need once bids are in.",
    )


class TenderPatchSerializer(TenderChangeSerializer):
    terms = serializers.DictField()  # type: ignore[assignment]


class BidChangeSerializer(RequestSerializer):
    terms = BidTermsField()


class BidPatchSerializer(RequestSerializer):
    terms = serializers.DictField()


class BidIdentitySerializer(RequestSerializer):
    name = serializers.CharField(
        help_text="It names files: at most 100 characters, with no slash, not `comparison`, and "
        "not another bid's name in other capitals."
    )
    cluster = id_field(
        required=False,
        allow_null=True,
        help_text="Ties the bid to a cluster on record. Otherwise it gets a private one.",
    )


class NewBidSerializer(BidIdentitySerializer):
    tender = id_field()
    terms = BidTermsField()


class BidCorrectionSerializer(ReasonSerializer):
    name = serializers.CharField(required=False, help_text="Left out, it stays.")
    cluster = id_field(
        required=False,
        allow_null=True,
        help_text="Null gives the bid a private cluster of its own. Left out, it stays.",
    )


class NewAwardSerializer(RequestSerializer):
    bid = id_field()
    gpus = id_field(required=False, allow_null=True, help_text="For each part of a split award.")
    reason = serializers.CharField()


class IssueSerializer(RequestSerializer):
    language = serializers.ChoiceField(settings.LANGUAGES, default="en")
