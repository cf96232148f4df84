from django.urls import include, path

from procurement.pages.contracts import claims, files, months, overview, signing, tranches, work

_CONTRACT = [
    path("", overview.contract_page, name="contract"),
    path("terms.toml", overview.terms_toml, name="contract-toml"),
    path("logs/", months.logs_page, name="contract-logs"),
    path("statements/new/", months.new_statement, name="statement-new"),
    path("uploads/<int:upload_id>/", files.upload_report, name="contract-upload"),
    path("files/<int:evidence_id>/", files.download_file, name="contract-file"),
    path("progress/", work.progress, name="contract-progress"),
    path("jobs/<int:job_id>/retry/", work.retry_job, name="contract-retry"),
]
_TRANCHE = [
    path("", tranches.tranche_page, name="tranche"),
    path("tests/", tranches.tests_page, name="tranche-tests"),
    path("issue/", tranches.issue_report, name="tranche-issue"),
]

urlpatterns = [
    path("", overview.contract_index, name="contracts"),
    path("new/", signing.new_contract, name="contract-new"),
    path("awards/<int:pk>/", signing.from_award, name="contract-from-award"),
    path("<int:pk>/", include(_CONTRACT)),
    path("tranches/<int:pk>/", include(_TRANCHE)),
    path("reports/<int:pk>/", tranches.report_page, name="acceptance"),
    path("reports/<int:pk>.pdf", tranches.report_pdf, name="acceptance-download"),
    path("statements/<int:pk>/", months.statement_page, name="statement"),
    path("statements/<int:pk>.pdf", months.statement_pdf, name="statement-download"),
    path("statements/<int:pk>/without-prices.pdf", months.unpriced_pdf, name="statement-unpriced"),
    path("claims/<int:pk>/", claims.claim_page, name="claim"),
    path("claims/<int:pk>.pdf", claims.claim_pdf, name="claim-download"),
]
