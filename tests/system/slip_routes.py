"""What the tests of slips cannot work out from a page. A new route fails them until it fits."""

import json
import re
import tomllib
from datetime import timedelta
from typing import NamedTuple

from django.urls import reverse
from django.utils import timezone

from procurement.models import Bid
from ratings.scoring.method import SHIPPED_METHOD
from tests.support import BID_TOML, INCIDENTS
from tests.system.isolation_routes import INVOICE, TENDER
from tests.system.slips_world import PASSWORD

#: Forms that are no more than a button: pressing it is the deed.
BUTTONS = {
    "logout", "admin:logout", "account-watch", "account-remove", "account-revoke-token",
    "account-revoke-invitation", "tender-issue", "bid-issue", "tranche-issue", "claim",
    "tender-invite", "tender-retry", "contract-retry", "terms-review", "terms-review-move-form",
    "bid-document-again", "renewal-brief-issue", "renewal-start-tender",
    "contract-monitoring", "contract-revoke-token",
}  # fmt: skip
#: They start empty, and say what they lack only once they are sent.
NEW_RECORD_FORMS = {"bid-new", "admin:auth_user_password_change"}
#: Reached by a script, a probe, an e-mailed link or before signing in, or holding no record.
_UNLINKED = {
    "healthz", "readyz", "metrics", "login", "join", "password_reset", "password_reset_confirm",
    "unsent-form", "tender-from-shortlist",
    "tender-progress", "contract-progress", "admin:autocomplete", "admin:jsi18n", "admin:login",
    "admin:password_change", "admin:password_change_done", "admin:search", "admin:view_on_site",
}  # fmt: skip
#: Django gives every model these, whether or not anyone may use them.
_BY_RULE = re.compile(r"admin:\w+_(add|delete|history)")


def is_unlinked(name, path):
    by_rule = path.startswith("api/") or _BY_RULE.fullmatch(name) or follows_a_deed(name)
    return by_rule or name in _UNLINKED


class File(NamedTuple):
    name: str
    content: bytes


REASON = {"reason": "Invented for a test."}
_UNDONE_BY = {"reinstate": "withdraw", "reopen": "cancel", "restore": "remove"}
STORES_NOTHING = {
    "logout",
    "admin:logout",
    "calculate-goodput",
    "calculate-cost",
    "shortlist-list",
    "bid-workbook-preview",
}
#: Asked for again from a fresh page, they make a new secret or salt, or read a file again.
ADDS_ANOTHER = {
    "account-tokens",
    "account-colleagues",
    "contract-monitoring",
    "admin:auth_user_password_change",
    "admin:ratings_evidence_changelist",
}
_LOG = File("more.csv", INCIDENTS.replace(b"n1", b"n7"))
_BID = File("bid.toml", BID_TOML.encode())
#: One of them suits each upload.
FILES = (
    _LOG,
    _BID,
    File("providers.csv", b"name,invented\nInvented Newcomer,yes\n"),
    File("clusters.csv", b"provider,name,gpu_model\nInvented Twin,Annex,H100 SXM\n"),
    File(
        "facts.csv",
        b"provider,fact,value,dated,basis,source\nAlpha Example,region,FI,2026,first-hand,Made\n",
    ),
    File(
        "quotes.csv",
        b"date,provider,gpu,term_months,price,currency,source\n"
        b"2026-11-02,Invented A,H100 SXM,12,2.2,USD,Invented\n",
    ),
    File("rates.csv", b"Date,USD,JPY,CZK,DKK,GBP\n2026-11-03,1.1,160,25,7.5,0.8\n"),
    File("answers.csv", b"Criterion,Answer,Page,Note\naccess-control,partly,,Invented\n"),
)
_METHOD = re.sub(r'(?m)^version = ".*"', 'version = "9.9"', SHIPPED_METHOD.read_text())
_NEW_PASSWORD = "another test phrase"
_BID_TERMS = {"provider": "Invented Newcomer", "price.per_gpu_hour": "2.2"}
_TENDER_TERMS = {"need.gpus": "64", "need.start": "2027-02-01", "need.term_months": "12"}
#: What a form needs beyond its required fields before it does anything.
FILLED = {
    "account-password": {"old_password": PASSWORD}
    | dict.fromkeys(("new_password1", "new_password2"), _NEW_PASSWORD),
    "admin:auth_user_password_change": dict.fromkeys(("password1", "password2"), _NEW_PASSWORD),
    "bid-new": _BID_TERMS,
    "bid-edit": {"parties.signing_entity": "Invented Ltd"},
    "bid-next-questions": {"valid_until": "2099-01-01"},
    "terms-review": {"anyway": "on"},
    "tender-new": {"title": "New"} | _TENDER_TERMS,
    "tender-invite": {"provider": "Invented Twin"},
    "contract-correct-form": {"reference": "PO-1"},
    "account": {"tier_alerts": []},
    "admin:pricing_pricequote_correct": REASON | {"price": "2.22"},
    "admin:ratings_providerfact_add": {"kind": "region", "value": "SE", "dated": "2026"},
    "admin:pricing_priceimport_correct": {"invented": ""},
    "admin:ratings_methodversion_add": {"file": File("method.toml", _METHOD.encode())},
    "bid-import-revision": {"choice:provider": "take", "anyway": "on"},
    "contract-new": {f"tender.{key}": value for key, value in _TENDER_TERMS.items()}
    | _BID_TERMS
    | {"tender.title": "New", "signed_on": "2026-12-01"},
    "evidence-correct-form": REASON | {"nodes": "77"},
    "statement-correct-form": {"provider_percent": "77"},
    "invoice-new": {"1.amount": "77"},
    "invoice-upload-form": {"file": File("invoice.csv", INVOICE)},
    "invoice-line-form": {"amount": "77"},
    "contract-renewal-page": {"decision": "renew"},
    "contract-collect-again": REASON | {"since": "2026-01-01"},
    "payment-correct-form": {"amount": "12.34"},
}


def _first(program, listed, **filters):
    return program.get(reverse(f"{listed}-list"), filters).json()["results"][0]


def _outage(program):
    statements = program.get(reverse("statement-list")).json()["results"]
    statement = next(each for each in statements if each["credit"])
    incident = json.loads(program.get(statement["snapshot"]).getvalue())["entries"][0]["incident"]
    named = {key: incident[key] for key in ("node", "occurred_at")}
    return REASON | named | {"statement": statement["id"], "verdict": "counted"}


def _choices(program):
    proposed = program.get(
        reverse("terms-review-detail", args=[_first(program, "terms-review")["id"]])
    ).json()["proposed"]
    accept = [each["suggested"] for each in proposed["terms"] if each["suggested"]]
    return {"seen": proposed["seen"], "accept": accept, "anyway": True}


def _elsewhere(program):
    return REASON | {"cluster": _first(program, "bid")["cluster"]}


def _yesterday(key, **more):
    return lambda *_: REASON | more | {key: str(timezone.localdate() - timedelta(days=1))}


BODIES = {
    "job-retry": {},
    "evidence-list": lambda p: {"cluster": _first(p, "bid")["cluster"], "files": _LOG},
    "evidence-correct": REASON | {"timezone": "Asia/Seoul"},
    "evidence-move": _elsewhere,
    "upload-move": _elsewhere,
    "answer-correct": REASON | {"note": "Corrected"},
    "calculate-goodput": {"job_gpus": 512, "mtbf_hours": 25000},
    "calculate-cost": {
        "need": TENDER["need"],
        "offers": [{"name": "a", "price": {"per_gpu_hour": "2"}}],
    },
    "shortlist-list": {"gpus": 64},
    "tender-list": {"terms": TENDER},
    "tender-bid-workbook": {"name": "uploaded", "file": _BID},
    "tender-comparison": {"language": "ko"},
    "bid-list": lambda p: {
        "tender": _first(p, "tender", ordering="id")["id"],
        "name": "new",
        "terms": tomllib.loads(BID_TOML),
    },
    "terms-review-list": lambda p: {
        "tender": _first(p, "tender", ordering="id")["id"],
        "files": _BID,
    },
    "terms-review-confirm": _choices,
    "terms-review-move": lambda p: {"bid": Bid.unscoped.order_by("pk").first().pk},
    "bid-document-review": {},
    "bid-correct": REASON | {"name": "renamed"},
    "bid-dossier": {"language": "ko"},
    "bid-workbook": {"file": _BID, "anyway": "true"},
    "bid-workbook-preview": {"file": _BID},
    "award-list": lambda p: REASON | {"bid": Bid.unscoped.order_by("pk").first().pk},
    "contract-list": lambda p: {"award": _first(p, "award")["id"], "signed_on": "2026-12-01"},
    "contract-amendments": REASON | {"reference": "PO-1"},
    "contract-end": _yesterday("ended_on"),
    "contract-statement": lambda p: {
        "month": _first(p, "statement")["month"],
        "provider_percent": 99.1,
    },
    "tranche-correct-delivery": _yesterday("delivered_on"),
    "tranche-nodes": REASON | {"names": ["gpu-[01-02]"]},
    "tranche-report": {},
    "acceptance-report-correct": _yesterday("as_of"),
    "statement-correct": REASON | {"provider_percent": 99.1},
    "ruling-list": _outage,
    "invoice-list": lambda p: {
        "contract": _first(p, "contract")["id"],
        "number": "A-1",
        "lines": [{"first": "2027-03-01", "last": "2027-03-31", "amount": "9"}],
    },
    "invoice-upload": lambda p: {
        "contract": _first(p, "contract")["id"],
        "file": File("invoice.csv", INVOICE),
    },
    "invoice-correct": REASON | {"number": "A-3"},
    "invoice-correct-line": REASON | {"line": 1, "amount": "77"},
    "renewal-brief": {"language": "ko"},
    "renewal-tender": {},
    "claim-correct": REASON | {"note": "Corrected"},
    "claim-correct-payment": REASON | {"amount": "12.34"},
}


def may_be_idle(name):
    """A list's first action may only ask a question, and signing in stores no record."""
    return name == "login" or name.endswith("_changelist")


def follows_a_deed(name):
    return any(verb in name for verb in (*_UNDONE_BY, "undo-end"))


def steps_before(name):
    record, _, verb = name.rpartition("-")
    if verb in _UNDONE_BY:
        return [f"{record}-{_UNDONE_BY[verb]}"]
    return {
        "contract-undo-end": ["contract-end"],
        "tranche-report": ["tranche-correct-delivery"],
    }.get(name, [])
