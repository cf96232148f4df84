"""Exchange rates that an analyst types. Quotes in other currencies hang on each of them."""

from django.db import transaction

from clustervet import schema
from clustervet.accounts.editing import delete_record, save_record
from clustervet.accounts.models import User
from clustervet.errors import InputError
from clustervet.i18n.messages import msg
from pricing.inverted_rates import why_implausible
from pricing.models import Rate
from pricing.services.indices import queue_refresh

_REASON = "Exchange rates changed"


def check_rate(rate: Rate) -> None:
    if rate.base == rate.quote:
        raise InputError(msg("rate.same", "The two currencies must differ."), place="quote")
    schema.check(schema.Day, rate.dated, place="dated")
    if cause := why_implausible(rate.base, rate.quote, rate.rate):
        raise InputError(cause, place="rate")
    # As in an import, a rate stands for its inverse too.
    inverse = Rate.objects.filter(base=rate.quote, quote=rate.base, dated=rate.dated)
    if inverse.exclude(pk=rate.pk).exists():
        raise InputError(msg("rate.taken", "These currencies already have a rate for that day."))


@transaction.atomic
def save_rate(rate: Rate, *, user: User) -> None:
    check_rate(rate)
    if save_record(rate, user=user):
        queue_refresh(_REASON, requested_by=user)


@transaction.atomic
def delete_rate(rate: Rate, *, user: User) -> None:
    delete_record(rate, user=user)
    queue_refresh(_REASON, requested_by=user)
