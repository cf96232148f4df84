"""Providers' answers on shared clusters, for the analysts who recorded them."""

from django_filters import rest_framework as filters
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from clustervet.accounts.signed_in import user_of
from clustervet.api.lists import IdFilter
from clustervet.api.resources import ReasonSerializer, ScopedViewSet, id_field
from clustervet.api.shapes import SmallJsonParser
from ratings.models import Answer
from ratings.services.judgements import cited_document, correct_answer


class AnswerSerializer(serializers.ModelSerializer[Answer]):
    class Meta:
        model = Answer
        fields = [
            "id", "cluster", "criterion", "answer", "dated", "document", "page", "independent",
            "note",
        ]  # fmt: skip


class AnswerCorrectionSerializer(ReasonSerializer):
    answer = serializers.ChoiceField(Answer.Value.choices, required=False)
    dated = serializers.DateField(required=False)
    document = id_field(required=False, allow_null=True)
    page = serializers.IntegerField(min_value=0, max_value=10**6, required=False, allow_null=True)
    independent = serializers.BooleanField(required=False)
    note = serializers.CharField(required=False, allow_blank=True)


class AnswerFilter(filters.FilterSet):
    cluster = IdFilter("cluster_id")


class AnswerViewSet(ScopedViewSet):
    """For analysts. A bid's answers are among its terms."""

    queryset = Answer.unscoped.filter(cluster__owner=None)
    serializer_class = AnswerSerializer
    filterset_class = AnswerFilter
    search_fields = ["criterion", "cluster__name"]
    parser_classes = [SmallJsonParser]

    @extend_schema(request=AnswerCorrectionSerializer, responses=AnswerSerializer)
    @action(detail=True, methods=["post"])
    def correct(self, request: Request, pk: str) -> Response:
        """Replace the fields that are named, and score the cluster again."""
        answer, given = self.get_object(), AnswerCorrectionSerializer.read(request)
        reason = given.pop("reason")
        if given.get("document"):
            given["document"] = cited_document(answer.cluster_id, given["document"])
        for name, value in given.items():
            setattr(answer, name, value)
        correct_answer(answer, reason=reason, user=user_of(request))
        return Response(AnswerSerializer(answer).data)
