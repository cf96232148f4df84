"""What the resources that procurement writes to share."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, TypeVar

from django.db.models import Model
from django.utils.text import slugify
from rest_framework.exceptions import PermissionDenied
from rest_framework.parsers import FormParser, MultiPartParser
from rest_framework.response import Response
from rest_framework.reverse import reverse

from clustervet.accounts.models import Organisation
from clustervet.accounts.signed_in import user_of
from clustervet.api.resources import ReasonSerializer, ScopedViewSet
from clustervet.api.shapes import TermsJsonParser
from clustervet.errors import InputError
from clustervet.i18n.messages import Message, msg
from clustervet.i18n.rendering import render_message
from procurement.models import Tender
from procurement.services.terms import terms_from_table
from procurement.terms.bid import BidTerms
from procurement.terms.tender import TenderTerms
from ratings.models import Cluster

_Terms = TypeVar("_Terms", TenderTerms, BidTerms)


ISSUE_PARSERS = [TermsJsonParser, FormParser, MultiPartParser]


class ProcurementViewSet(ScopedViewSet):
    parser_classes = [TermsJsonParser]

    def _organisation(self) -> Organisation:
        owner = user_of(self.request).procures_for
        if owner is None:
            raise PermissionDenied(
                render_message(msg("api.not_procurement", "Only procurement may do this."))
            )
        return owner

    def _answer(self, record: Model, serializer: Any, *, created: bool = False) -> Response:
        fresh = type(record)._default_manager.get(pk=record.pk)
        body = serializer(fresh, context=self.get_serializer_context()).data
        address = reverse(
            f"{slugify(str(record._meta.verbose_name))}-detail", [record.pk], request=self.request
        )
        return Response(body, 201 if created else 200, headers={"Location": address})

    def _mend(
        self, service: Callable[..., object], asked: type[ReasonSerializer] = ReasonSerializer
    ) -> Response:
        """Calls a service that takes the record and a reason, and answers with the record."""
        record, given = self.get_object(), asked.read(self.request)
        service(record, user=user_of(self.request), **given)
        return self._answer(record, self.get_serializer_class())


def named_cluster(tender: Tender, given: dict[str, Any]) -> Cluster | None:
    if not given.get("cluster"):
        return None
    cause = msg("api.no_cluster", "There is no such cluster.")
    cluster: Cluster = named_record(Cluster.objects.known_to(tender.owner), given, "cluster", cause)
    return cluster


def named_record(records: Any, given: dict[str, Any], field: str, missing: Message) -> Any:
    """Another organisation's id gets the same answer as one that does not exist."""
    record = records.filter(pk=given[field]).first()
    if record is None:
        raise InputError(missing, place=field)
    return record


def merge_patch(stored: Any, patch: Any) -> Any:
    """A JSON merge patch, as in RFC 7396."""
    if not isinstance(patch, dict):
        return patch
    base = stored if isinstance(stored, dict) else {}
    whole = base | {key: merge_patch(base.get(key), value) for key, value in patch.items()}
    return {key: value for key, value in whole.items() if value is not None}


def checked_terms(kind: type[_Terms], table: dict[str, Any], field: str = "terms") -> _Terms:
    try:
        return terms_from_table(kind, table)
    except InputError as error:
        placed = [replace(p, place=f"{field}.{p.place}".rstrip(".")) for p in error.problems]
        raise InputError.of(placed) from None
