"""Who may use each route. A new route fails test_isolation.py until it is listed here.

A word in braces stands for the id of that record in isolation_world.py.
"""

from dataclasses import dataclass, field

from tests.support import INCIDENTS, QUOTE

OPEN, CATALOGUE, SIGNED_IN, PRIVATE = "open", "catalogue", "signed in", "private"


@dataclass(frozen=True)
class Route:
    access: str
    #: Each entry fills the route's parameters once, in their order.
    paths: tuple[str, ...] = ("",)
    queries: tuple[str, ...] = ()
    #: For POST, PUT and PATCH. Bytes are sent as a file.
    bodies: tuple[dict, ...] = field(default=({},))


def _each(names, access, *paths, queries=(), bodies=({},)):
    return dict.fromkeys(names.split(), Route(access, paths or ("",), queries, bodies))


TENDER = {
    "title": "Invented second tender",
    "invented": True,
    "need": {"gpus": 64, "start": "2027-02-01", "term_months": 12},
}
_BID = {"invented": True, "price": {"currency": "USD", "per_gpu_hour": "2.35"}}
_SIGNED = {"signed_on": "2026-12-01"}
_LINE = {"description": "GPUs", "first": "2027-03-01", "last": "2027-03-31", "amount": "9"}
INVOICE = b"invoice,description,month,amount\nA-2,GPUs,2027-03,7000\n"
_WHY = ({"reason": "A slip."},)
_MOVE = ({"reason": "A slip.", "cluster": "{shared}"},)
_FILTERS = ("cluster", "provider", "rating", "tender", "bid", "contract", "tranche", "sha256")
#: Tried on every list of the API. A filter is tried where the list has it.
LIST_QUERIES = ("search=zebra", "ordering=-id", "format=csv")
LIST_FILTERS = {name: f"{name}={{{name}}}" for name in _FILTERS}

ROUTES = {
    **_each("healthz readyz metrics login logout password_reset api-docs schema home", OPEN),
    **_each("password_reset_confirm", OPEN, "MQ no-such-token"),
    **_each("admin-password admin:password_change", OPEN),
    **_each("join", OPEN, "no-such-secret"),
    # Accounts
    **_each("account account-password account-tokens account-watches", SIGNED_IN),
    **_each("account-activity unsent-form", SIGNED_IN),
    **_each(
        "account-colleagues",
        SIGNED_IN,
        bodies=({"email": "invited@example.org", "role": "buyer"},),
    ),
    **_each("account-revoke-token", PRIVATE, "{token}"),
    **_each("account-remove account-role", PRIVATE, "{user}"),
    **_each("account-revoke-invitation", PRIVATE, "{invitation}"),
    **_each("account-watch", SIGNED_IN, "{provider}", "{shared_provider}"),
    # The catalogue
    **_each("method calculator prices shortlist api-root method-current", CATALOGUE),
    **_each("ratings-board", CATALOGUE, queries=("q=zebra", "as_of=2030-01-01")),
    **_each("ratings-compare", CATALOGUE, queries=("cluster={shared}&cluster={cluster}",)),
    **_each("ratings-provider provider-detail", CATALOGUE, "{provider}", "{shared_provider}"),
    **_each(
        "ratings-cluster cluster-kit cluster-detail",
        CATALOGUE,
        "{cluster}",
        "{shared}",
        "{redrafted}",
        queries=("rating={rating}",),
    ),
    **_each("provider-list cluster-list rating-list", CATALOGUE, queries=("as_of=2030-01-01",)),
    **_each("rating-detail", CATALOGUE, "{rating}", "{published}"),
    **_each("test-result-list incident-list watched-window-list method-list", CATALOGUE),
    **_each("price-list price-index-list exchange-rate-list workload-list", CATALOGUE),
    **_each("method-detail", CATALOGUE, "{methodversion}"),
    **_each("test-result-detail", PRIVATE, "{testresult}"),
    **_each("incident-detail", PRIVATE, "{incident}"),
    **_each("watched-window-detail", PRIVATE, "{watchedwindow}"),
    **_each("calculate-goodput calculate-cost shortlist-list", CATALOGUE),
    # Evidence and jobs
    **_each("job-list upload-list answer-list", SIGNED_IN),
    **_each("answer-detail answer-correct", SIGNED_IN, "1"),
    **_each(
        "evidence-list",
        SIGNED_IN,
        bodies=(
            {"cluster": "{cluster}", "files": INCIDENTS},
            {"cluster": "{shared}", "files": INCIDENTS},
        ),
    ),
    **_each("job-detail job-retry", PRIVATE, "{job}"),
    **_each(
        "upload-remove upload-restore upload-remove-form upload-restore-form",
        PRIVATE,
        "{upload}",
        bodies=_WHY,
    ),
    **_each(
        "evidence-remove evidence-restore evidence-correct "
        "evidence-remove-form evidence-restore-form evidence-correct-form",
        PRIVATE,
        "{evidence}",
        bodies=_WHY,
    ),
    **_each("upload-move upload-move-form", PRIVATE, "{upload}", bodies=_MOVE),
    **_each("evidence-move evidence-move-form", PRIVATE, "{evidence}", bodies=_MOVE),
    **_each("upload-detail", PRIVATE, "{upload}"),
    **_each("evidence-detail evidence-download", PRIVATE, "{evidence}"),
    # Tenders in the API
    **_each("dossier-list comparison-list bid-revision-list bid-file-list", SIGNED_IN),
    **_each("tender-list", SIGNED_IN, bodies=({"terms": TENDER},)),
    **_each(
        "bid-list",
        SIGNED_IN,
        bodies=(
            {"tender": "{tender}", "name": "late", "terms": _BID},
            {"tender": "{rival_tender}", "name": "late", "terms": _BID, "cluster": "{cluster}"},
        ),
    ),
    **_each("award-list", SIGNED_IN, bodies=({"bid": "{bid}", "reason": "Cheapest."},)),
    **_each("tender-detail", PRIVATE, "{tender}", bodies=({"terms": TENDER},)),
    **_each("bid-detail", PRIVATE, "{bid}", bodies=({"terms": _BID},)),
    **_each("tender-bid-workbook tender-comparison", PRIVATE, "{tender}"),
    **_each("bid-dossier bid-workbook", PRIVATE, "{bid}"),
    **_each("bid-workbook-preview", PRIVATE, "{bid}"),
    **_each("bid-file-detail bid-file-download", PRIVATE, "{bidfile}"),
    **_each("bid-file-remove", PRIVATE, "{bidfile}", bodies=_WHY),
    **_each("bid-file-original bid-file-remove-form", PRIVATE, "{bid} {bidfile}", bodies=_WHY),
    **_each("bid-revision-detail bid-revision-changes", PRIVATE, "{contractterms}"),
    # Documents and their review, in the API and on the site
    **_each("bid-document-list", SIGNED_IN),
    **_each(
        "terms-review-list",
        SIGNED_IN,
        bodies=(
            {"tender": "{tender}", "files": QUOTE},
            {"bid": "{bid}", "files": QUOTE},
            {"review": "{termsreview}", "files": QUOTE},
        ),
    ),
    **_each("bid-from-documents", PRIVATE, "{tender}", bodies=({"files": QUOTE},)),
    **_each("bid-documents", PRIVATE, "{bid}", bodies=({"files": QUOTE},)),
    **_each("bid-questions bid-next-questions", PRIVATE, "{bid}"),
    **_each("bid-changes", PRIVATE, "{bid} 2"),
    **_each("terms-review-add", PRIVATE, "{termsreview}", bodies=({"files": QUOTE},)),
    **_each("terms-review terms-review-detail terms-review-confirm", PRIVATE, "{termsreview}"),
    **_each(
        "terms-review-discard terms-review-discard-form", PRIVATE, "{termsreview}", bodies=_WHY
    ),
    **_each(
        "terms-review-move", PRIVATE, "{termsreview}", "{rival_review}", bodies=({"bid": "{bid}"},)
    ),
    **_each("terms-review-move-form", PRIVATE, "{termsreview} {bid}", "{rival_review} {bid}"),
    **_each(
        "bid-document-detail bid-document-download bid-document-original bid-document-review "
        "bid-document-again",
        PRIVATE,
        "{biddocument}",
    ),
    **_each("bid-document-remove bid-document-remove-form", PRIVATE, "{biddocument}", bodies=_WHY),
    **_each("award-detail", PRIVATE, "{award}"),
    **_each("tender-invite", PRIVATE, "{tender}", bodies=({"provider": "Nobody"},)),
    **_each("tender-cancel tender-cancel-form", PRIVATE, "{tender}", bodies=_WHY),
    **_each("tender-reopen tender-reopen-form", PRIVATE, "{tender}", bodies=_WHY),
    **_each("bid-withdraw bid-withdraw-form", PRIVATE, "{bid}", bodies=_WHY),
    **_each("bid-reinstate bid-reinstate-form", PRIVATE, "{bid}", bodies=_WHY),
    **_each(
        "bid-correct bid-correct-form",
        PRIVATE,
        "{bid}",
        "{rival_bid}",
        bodies=({"name": "renamed", "cluster": "{cluster}", "reason": "Misfiled."},),
    ),
    **_each("award-undo award-undo-form", PRIVATE, "{award}", bodies=_WHY),
    **_each("issued", SIGNED_IN, "{pdf_sha256}"),
    **_each(
        "dossier-detail dossier-pdf dossier-questions dossier-counter-offer dossier-snapshot",
        PRIVATE,
        "{dossier}",
    ),
    **_each("comparison-detail comparison-pdf", PRIVATE, "{comparison}"),
    **_each("comparison-snapshot comparison-workbook", PRIVATE, "{comparison}"),
    # Tenders on the site
    **_each("tenders tender-new tender-from-shortlist", SIGNED_IN),
    **_each("tender tender-edit tender-compare tender-issue tender-progress", PRIVATE, "{tender}"),
    **_each("bid-blank-xlsx", PRIVATE, "{tender}"),
    **_each(
        "tender-award-form bid-new bid-import",
        PRIVATE,
        "{tender}",
        "{rival_tender}",
        bodies=({"bid": "{bid}", "reason": "Cheapest.", "catalogue_cluster": "{cluster}"},),
    ),
    **_each("tender-retry", PRIVATE, "{tender} {job}", "{rival_tender} {job}"),
    **_each("bid bid-edit bid-import-revision bid-xlsx bid-issue", PRIVATE, "{bid}"),
    **_each("bid-missing bid-kit bid-evidence", PRIVATE, "{bid}", "{rival_bid}"),
    **_each("bid-revision-toml", PRIVATE, "{bid} 1"),
    **_each(
        "bid-evidence-file",
        PRIVATE,
        "{bid} {evidence}",
        "{rival_bid} {evidence}",
    ),
    **_each("bid-upload", PRIVATE, "{bid} {upload}", "{rival_bid} {upload}"),
    **_each("dossier-download questions-xlsx counter-offer-docx", PRIVATE, "{dossier}"),
    **_each("comparison-download comparison-xlsx", PRIVATE, "{comparison}"),
    # Contracts in the API
    **_each("tranche-list acceptance-report-list statement-list claim-list", SIGNED_IN),
    **_each(
        "contract-list",
        SIGNED_IN,
        bodies=(
            {"award": "{award}", **_SIGNED},
            {"tender": TENDER, "terms": _BID, "cluster": "{cluster}", **_SIGNED},
        ),
    ),
    **_each("contract-detail contract-statement", PRIVATE, "{contract}"),
    **_each("tranche-detail tranche-report", PRIVATE, "{tranche}"),
    **_each("acceptance-report-detail acceptance-report-pdf", PRIVATE, "{acceptancereport}"),
    **_each("acceptance-report-snapshot", PRIVATE, "{acceptancereport}"),
    **_each("statement-detail statement-pdf statement-snapshot", PRIVATE, "{statement}"),
    **_each("statement-pdf-without-prices", PRIVATE, "{statement}"),
    **_each("claim-detail claim-pdf", PRIVATE, "{claim}", bodies=({"state": "sent"},)),
    **_each("amendment-list claim-letter-list", SIGNED_IN),
    **_each("claim-letter-detail claim-letter-pdf letter-download", PRIVATE, "{claimletter}"),
    # Their mends, in the API and on the site
    **_each(
        "contract-amendments contract-correct-form contract-amend-form contract-end "
        "contract-end-form contract-undo-end contract-undo-end-form contract-withdraw "
        "contract-withdraw-form contract-reinstate contract-reinstate-form",
        PRIVATE,
        "{contract}",
        bodies=_WHY,
    ),
    **_each(
        "amendment-detail amendment-withdraw amendment-withdraw-form amendment-reinstate "
        "amendment-reinstate-form",
        PRIVATE,
        "{amendment}",
        bodies=_WHY,
    ),
    **_each(
        "tranche-correct-delivery delivery-correct-form tranche-withdraw-delivery "
        "delivery-withdraw-form",
        PRIVATE,
        "{tranche}",
        bodies=_WHY,
    ),
    **_each(
        "acceptance-report-correct acceptance-correct-form acceptance-report-withdraw "
        "acceptance-withdraw-form acceptance-report-reinstate acceptance-reinstate-form",
        PRIVATE,
        "{acceptancereport}",
        bodies=_WHY,
    ),
    **_each(
        "claim-reissue claim-reissue-form claim-correct claim-correct-form claim-withdraw "
        "claim-withdraw-form claim-reinstate claim-reinstate-form claim-correct-payment "
        "payment-correct-form claim-withdraw-payment payment-withdraw-form",
        PRIVATE,
        "{claim}",
        bodies=_WHY,
    ),
    **_each(
        "statement-correct statement-correct-form statement-withdraw statement-withdraw-form "
        "statement-reinstate statement-reinstate-form",
        PRIVATE,
        "{statement}",
        bodies=_WHY,
    ),
    **_each("statement-rule", PRIVATE, "{ruled_statement} 1", bodies=_WHY),
    **_each(
        "ruling-list",
        SIGNED_IN,
        bodies=(
            {
                "statement": "{statement}",
                "node": "n1",
                "occurred_at": "2026-01-01T00:00Z",
                "verdict": "excluded",
                "reason": "A slip.",
            },
        ),
    ),
    **_each(
        "ruling-detail ruling-withdraw ruling-withdraw-form ruling-reinstate ruling-reinstate-form",
        PRIVATE,
        "{ruling}",
        bodies=_WHY,
    ),
    **_each("tranche-nodes tranche-nodes-form", PRIVATE, "{tranche}", bodies=_WHY),
    # Invoices and renewal, in the API and on the site
    **_each("renewal-list renewal-brief-list", SIGNED_IN),
    **_each(
        "invoice-list",
        SIGNED_IN,
        bodies=({"contract": "{contract}", "number": "A-1", "lines": [_LINE]},),
    ),
    **_each("invoice-upload", SIGNED_IN, bodies=({"contract": "{contract}", "file": INVOICE},)),
    **_each("contract-invoices invoice-new invoice-upload-form", PRIVATE, "{contract}"),
    **_each("invoice invoice-detail invoice-original invoice-download", PRIVATE, "{invoice}"),
    **_each(
        "invoice-correct invoice-correct-form invoice-correct-line invoice-withdraw "
        "invoice-withdraw-form invoice-reinstate invoice-reinstate-form",
        PRIVATE,
        "{invoice}",
        bodies=_WHY,
    ),
    **_each("invoice-line-form", PRIVATE, "{invoice} 1", bodies=_WHY),
    **_each(
        "contract-renewal-page renewal-detail",
        PRIVATE,
        "{contract}",
        bodies=({"decision": "renew"},),
    ),
    **_each(
        "renewal-brief renewal-brief-issue renewal-tender renewal-start-tender",
        PRIVATE,
        "{contract}",
    ),
    **_each(
        "renewal-brief-detail renewal-brief-pdf renewal-brief-snapshot renewal-brief-download",
        PRIVATE,
        "{renewalbrief}",
    ),
    # Contracts on the site
    **_each("contract-rulings", PRIVATE, "{contract}"),
    **_each("contracts contract-new", SIGNED_IN),
    **_each("contract-from-award", PRIVATE, "{award}"),
    **_each("contract contract-toml contract-logs contract-progress", PRIVATE, "{contract}"),
    **_each("contract-monitoring contract-revoke-token contract-kit", PRIVATE, "{contract}"),
    **_each("contract-collect-again contract-live", PRIVATE, "{contract}"),
    # It knows no user, and its own tests try its token.
    **_each("collect", OPEN),
    **_each("statement-new", PRIVATE, "{contract}"),
    **_each("contract-upload", PRIVATE, "{contract} {log_upload}", "{rival_contract} {log_upload}"),
    **_each("contract-file", PRIVATE, "{contract} {log}", "{rival_contract} {log}"),
    **_each("contract-retry", PRIVATE, "{contract} {log_job}", "{rival_contract} {log_job}"),
    **_each("tranche tranche-kit tranche-tests tranche-issue", PRIVATE, "{tranche}"),
    **_each("acceptance acceptance-download", PRIVATE, "{acceptancereport}"),
    **_each("statement statement-download statement-unpriced", PRIVATE, "{statement}"),
    **_each("claim claim-download", PRIVATE, "{claim}"),
    # The admin's own pages
    **_each("admin:login", OPEN),
    **_each("admin:index admin:logout admin:jsi18n", SIGNED_IN),
    **_each("admin:password_change_done", SIGNED_IN),
    **_each("admin:autocomplete", SIGNED_IN),
    **_each("admin:search", SIGNED_IN, queries=("s=zebra&extended=1",)),
    **_each("admin:app_list", SIGNED_IN, "ratings", "procurement"),
    **_each("admin:view_on_site", SIGNED_IN, "{tender_type} {tender}", "{cluster_type} {cluster}"),
}

#: Every page below a registered model is walked by rule, with a private record's id if the
#: model has one. These are its other parameters, and the ids that its forms are sent.
ADMIN_PARAMETERS = {
    "criterion": "{criterion}",
    "answer": "1",
    "cluster": "{shared}",
    "sha256": "{sha256}",
    "history_id": "{history}",
}
ADMIN_FORM = {name: f"{{{name}}}" for name in ("cluster", "provider", "tender", "rating")}
