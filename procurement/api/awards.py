"""An organisation's awards."""

from drf_spectacular.utils import extend_schema
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from clustervet.accounts.signed_in import user_of
from clustervet.api.resources import ReasonSerializer
from clustervet.i18n.messages import msg
from procurement.api import tender_shapes as shapes
from procurement.api.base import (
    ISSUE_PARSERS,
    ProcurementViewSet,
    named_record,
)
from procurement.api.documents import TenderFilter
from procurement.models import Award, Bid
from procurement.services.awards import record_award, undo_award


class AwardViewSet(ProcurementViewSet):
    """Which bid won each tender, why, and on which documents. Undone awards are listed too."""

    queryset = Award.unscoped.select_related("decided_by", "withdrawn_by")
    serializer_class = shapes.AwardSerializer
    filterset_class = TenderFilter
    search_fields = ["tender__title", "bid__name", "reason"]

    @extend_schema(
        request=shapes.NewAwardSerializer,
        responses={200: shapes.AwardSerializer, 201: shapes.AwardSerializer},
    )
    def create(self, request: Request) -> Response:
        """Award a tender to a bid that has a current dossier."""
        bids = Bid.objects.owned_by(self._organisation())
        given = shapes.NewAwardSerializer.read(request)
        bid = named_record(bids, given, "bid", msg("api.no_bid", "There is no such bid."))
        known = bid.tender.standing_awards
        award = record_award(
            bid, reason=given["reason"], by=user_of(request), gpus=given.get("gpus")
        )
        return self._answer(award, self.serializer_class, created=award not in known)

    @extend_schema(request=ReasonSerializer)
    @action(detail=True, methods=["post"], parser_classes=ISSUE_PARSERS)
    def undo(self, request: Request, pk: str) -> Response:
        """Open the tender again. A contract made from the award must be withdrawn or ended."""
        return self._mend(undo_award)
