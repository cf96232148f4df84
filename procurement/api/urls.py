from django.urls import re_path
from rest_framework.routers import SimpleRouter

from procurement.api import (
    awards,
    bid_files,
    bids,
    claims,
    contracts,
    documents,
    invoices,
    renewals,
    statements,
    tenders,
    terms_reviews,
)

router = SimpleRouter()
router.register("contracts", contracts.ContractViewSet)
router.register("amendments", contracts.AmendmentViewSet)
router.register("tranches", contracts.TrancheViewSet)
router.register("acceptance-reports", contracts.AcceptanceReportViewSet, "acceptance-report")
router.register("statements", statements.StatementViewSet)
router.register("rulings", statements.RulingViewSet)
router.register("claims", claims.ClaimViewSet)
router.register("claim-letters", claims.ClaimLetterViewSet, "claim-letter")
router.register("invoices", invoices.InvoiceViewSet)
router.register("renewal-briefs", renewals.RenewalBriefViewSet, "renewal-brief")
router.register("renewals", renewals.RenewalViewSet, "renewal")
router.register("dossiers", documents.DossierViewSet)
router.register("comparisons", documents.ComparisonViewSet)
router.register("tenders", tenders.TenderViewSet)
router.register("bids", bids.BidViewSet)
router.register("bid-revisions", bids.RevisionViewSet, "bid-revision")
router.register("bid-files", bid_files.BidFileViewSet, "bid-file")
router.register("terms-reviews", terms_reviews.TermsReviewViewSet, "terms-review")
router.register("bid-documents", terms_reviews.BidDocumentViewSet, "bid-document")
router.register("awards", awards.AwardViewSet)
urlpatterns = [
    *router.urls,
    re_path(r"^issued/(?P<sha256>[0-9a-fA-F]{64})/$", documents.issued, name="issued"),
]
