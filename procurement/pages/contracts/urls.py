from django.urls import include, path

from procurement.pages import kits
from procurement.pages.contracts import (
    amending,
    claim_corrections,
    claims,
    files,
    invoice_entry,
    invoices,
    mending,
    monitoring,
    months,
    overview,
    renewal,
    signing,
    tranches,
    work,
)
from procurement.pages.contracts import statement_mends as mends

_CONTRACT = [
    path("", overview.contract_page, name="contract"),
    path("terms.toml", overview.terms_toml, name="contract-toml"),
    path("correct/", amending.correct_contract, name="contract-correct-form"),
    path("amendments/", amending.amend_from_a_day, name="contract-amend-form"),
    path("end/", mending.end_contract, name="contract-end-form"),
    path("end/undo/", mending.undo_end, name="contract-undo-end-form"),
    path("withdraw/", mending.withdraw_contract, name="contract-withdraw-form"),
    path("reinstate/", mending.reinstate_contract, name="contract-reinstate-form"),
    path("logs/", months.logs_page, name="contract-logs"),
    path("monitoring/", monitoring.monitoring_page, name="contract-monitoring"),
    path("monitoring/revoke/", monitoring.revoke_token, name="contract-revoke-token"),
    path("monitoring/again/", monitoring.collect_again, name="contract-collect-again"),
    path("kit.pyz", monitoring.contract_kit, name="contract-kit"),
    path("statements/new/", months.new_statement, name="statement-new"),
    path("rulings/", mends.rulings_page, name="contract-rulings"),
    path("uploads/<int:upload_id>/", files.upload_report, name="contract-upload"),
    path("files/<int:evidence_id>/", files.download_file, name="contract-file"),
    path("invoices/", invoices.invoices_page, name="contract-invoices"),
    path("invoices/new/", invoice_entry.enter_invoice, name="invoice-new"),
    path("invoices/upload/", invoice_entry.upload_invoice, name="invoice-upload-form"),
    path("renewal/", renewal.renewal_page, name="contract-renewal-page"),
    path("renewal/brief/", renewal.issue_brief, name="renewal-brief-issue"),
    path("renewal/tender/", renewal.start_tender, name="renewal-start-tender"),
    path("progress/", work.progress, name="contract-progress"),
    path("jobs/<int:job_id>/retry/", work.retry_job, name="contract-retry"),
]
_TRANCHE = [
    path("", tranches.tranche_page, name="tranche"),
    path("tests/", tranches.tests_page, name="tranche-tests"),
    path("kit.pyz", kits.tranche_kit, name="tranche-kit"),
    path("nodes/", mends.tranche_nodes, name="tranche-nodes-form"),
    path("issue/", tranches.issue_report, name="tranche-issue"),
    path("delivery/correct/", mending.correct_delivery, name="delivery-correct-form"),
    path("delivery/withdraw/", mending.withdraw_delivery, name="delivery-withdraw-form"),
]
_AMENDMENT = [
    path("withdraw/", mending.withdraw_amendment, name="amendment-withdraw-form"),
    path("reinstate/", mending.reinstate_amendment, name="amendment-reinstate-form"),
]
_REPORT = [
    path("", tranches.report_page, name="acceptance"),
    path("correct/", mending.correct_report, name="acceptance-correct-form"),
    path("withdraw/", mending.withdraw_report, name="acceptance-withdraw-form"),
    path("reinstate/", mending.reinstate_report, name="acceptance-reinstate-form"),
]
_CLAIM = [
    path("", claims.claim_page, name="claim"),
    path("reissue/", claim_corrections.reissue_claim, name="claim-reissue-form"),
    path("correct/", claim_corrections.correct_claim, name="claim-correct-form"),
    path("withdraw/", claim_corrections.withdraw_claim, name="claim-withdraw-form"),
    path("reinstate/", claim_corrections.reinstate_claim, name="claim-reinstate-form"),
    path("payment/correct/", claim_corrections.correct_payment, name="payment-correct-form"),
    path("payment/withdraw/", claim_corrections.withdraw_payment, name="payment-withdraw-form"),
]
_STATEMENT = [
    path("correct/", mends.correct_statement, name="statement-correct-form"),
    path("withdraw/", mends.withdraw_statement, name="statement-withdraw-form"),
    path("reinstate/", mends.reinstate_statement, name="statement-reinstate-form"),
    path("outages/<int:number>/rule/", mends.rule_on_outage, name="statement-rule"),
]
_INVOICE = [
    path("", invoices.invoice_page, name="invoice"),
    path("file/", invoices.invoice_file, name="invoice-original"),
    path("correct/", invoices.correct_invoice, name="invoice-correct-form"),
    path("lines/<int:number>/", invoices.correct_line, name="invoice-line-form"),
    path("withdraw/", invoices.withdraw_invoice, name="invoice-withdraw-form"),
    path("reinstate/", invoices.reinstate_invoice, name="invoice-reinstate-form"),
]

urlpatterns = [
    path("", overview.contract_index, name="contracts"),
    path("new/", signing.new_contract, name="contract-new"),
    path("awards/<int:pk>/", signing.from_award, name="contract-from-award"),
    path("<int:pk>/", include(_CONTRACT)),
    path("tranches/<int:pk>/", include(_TRANCHE)),
    path("amendments/<int:pk>/", include(_AMENDMENT)),
    path("reports/<int:pk>/", include(_REPORT)),
    path("reports/<int:pk>.pdf", tranches.report_pdf, name="acceptance-download"),
    path("statements/<int:pk>/", months.statement_page, name="statement"),
    path("statements/<int:pk>/", include(_STATEMENT)),
    path("rulings/<int:pk>/withdraw/", mends.withdraw_ruling, name="ruling-withdraw-form"),
    path("rulings/<int:pk>/reinstate/", mends.reinstate_ruling, name="ruling-reinstate-form"),
    path("statements/<int:pk>.pdf", months.statement_pdf, name="statement-download"),
    path("statements/<int:pk>/without-prices.pdf", months.unpriced_pdf, name="statement-unpriced"),
    path("claims/<int:pk>/", include(_CLAIM)),
    path("invoices/<int:pk>/", include(_INVOICE)),
    path("briefs/<int:pk>.pdf", renewal.brief_pdf, name="renewal-brief-download"),
    path("letters/<int:pk>.pdf", claims.letter_pdf, name="letter-download"),
    path("claims/<int:pk>.pdf", claims.claim_pdf, name="claim-download"),
]
