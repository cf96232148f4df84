"""What the API takes and gives for a bid's workbooks."""

from typing import Any

from rest_framework import serializers

from clustervet.api.resources import RequestSerializer
from procurement.api.tender_shapes import BidIdentitySerializer, BidSerializer
from procurement.models import BidFile
from procurement.terms.merging import State


class BidWorkbookSerializer(RequestSerializer):
    file = serializers.FileField()


class NewBidWorkbookSerializer(BidIdentitySerializer, BidWorkbookSerializer):
    pass


def _keys(help_text: str) -> serializers.ListField:
    return serializers.ListField(child=serializers.CharField(), default=list, help_text=help_text)


class ReturnedWorkbookSerializer(BidWorkbookSerializer):
    take = _keys("The keys of terms for which the file's value is wanted.")
    keep = _keys("The keys of terms that stay as they are. Each clash goes in one of the two.")
    anyway = serializers.BooleanField(default=False, help_text="Apply it despite its `doubts`.")
    revision = serializers.IntegerField(
        required=False, help_text="The preview's. If the bid has moved on, the answer is 409."
    )


class TermChangeSerializer(serializers.Serializer[Any]):
    key = serializers.CharField()
    term = serializers.CharField(source="label")
    state = serializers.CharField(
        help_text=f"`{State.CHANGED}` by the file, `{State.KEPT}` as edited since it was made, or "
        f"a `{State.CLASH}` of the two."
    )
    sent = serializers.CharField(help_text="In words, when the file was made.")
    old = serializers.CharField(help_text="On record.")
    new = serializers.CharField(help_text="In the file.")


class WrittenReplySerializer(serializers.Serializer[Any]):
    question = serializers.CharField()
    answer = serializers.CharField()


class WorkbookPreviewSerializer(serializers.Serializer[Any]):
    revision = serializers.IntegerField(source="revision.number", help_text="Compared with this.")
    basis = serializers.CharField(help_text="What the file is taken to be made from.")
    changes = TermChangeSerializer(many=True)
    replies = WrittenReplySerializer(many=True, help_text="Answers that are kept as words.")
    doubts = serializers.ListField(
        child=serializers.CharField(), help_text="Why the file may belong elsewhere."
    )


class RevisedBidSerializer(BidSerializer):
    """Describes the answer, which is the bid with one more key."""

    workbook = WorkbookPreviewSerializer()

    class Meta(BidSerializer.Meta):
        fields = [*BidSerializer.Meta.fields, "workbook"]


class AddedBidSerializer(BidSerializer):
    """Describes the answer, which is the bid with one more key."""

    doubts = serializers.ListField(
        child=serializers.CharField(), help_text="Why the file may belong elsewhere."
    )

    class Meta(BidSerializer.Meta):
        fields = [*BidSerializer.Meta.fields, "doubts"]


class BidFileSerializer(serializers.ModelSerializer[BidFile]):
    sha256 = serializers.CharField(source="file.sha256")
    revision = serializers.IntegerField(source="revision.number", allow_null=True)
    replies = WrittenReplySerializer(many=True)
    created_by = serializers.CharField(source="created_by.username", allow_null=True)
    removed_at = serializers.DateTimeField(source="withdrawn_at", allow_null=True)
    removed_by = serializers.CharField(source="withdrawn_by.username", allow_null=True)
    removed_reason = serializers.CharField(source="withdrawn_reason")

    class Meta:
        model = BidFile
        fields = [
            "id", "bid", "name", "sha256", "revision", "replies", "created_at", "created_by",
            "removed_at", "removed_by", "removed_reason",
        ]  # fmt: skip
