"""The forms that start and edit a tender."""

from collections.abc import Mapping
from typing import Any

from django import forms

from clustervet.errors import InputError
from pricing.costing.workload import check_jobs
from procurement.models import Tender
from procurement.pages.term_fields import Caption
from procurement.pages.terms_form import Section, TermsForm
from procurement.terms.tender import TenderTerms

PRESETS = {
    "pretraining": Caption("Pretraining", "One large job, which any failed node interrupts."),
    "research": Caption("Research", "A mix of large, small and single-node jobs."),
    "inference": Caption("Inference", "Single-node serving, where a fault stops only that node."),
}
RULES = {"modelled-cost": "Cost per useful GPU-hour", "price-formula": "Bid price, by formula"}

CAPTIONS = {
    "title": Caption("Title", "As it should appear on the dossiers."),
    "buyer": Caption("Buyer"),
    "reference": Caption("Reference", "Dossier numbers begin with it."),
    "invented": Caption("Invented example", "Yes marks it, and bids added to it, as made up."),
    "as_of": Caption("Assess as of", "Leave it empty to assess on the day of issue."),
    "data_sensitivity": Caption("Data sensitivity", "Decides how much a security gap weighs."),
    "needed_availability_percent": Caption("Availability needed (%)"),
    "need.gpus": Caption("GPUs"),
    "need.start": Caption("Start date"),
    "need.term_months": Caption("Term (months)"),
    "need.currency": Caption("Currency", "Of the dossiers, such as USD, EUR or KRW."),
    "need.gpu_models": Caption("Acceptable GPU models", "Such as H100 SXM. Empty accepts any."),
    "need.workload": Caption("Workload preset", "Used unless you list your own jobs."),
    "need.expected_use_percent": Caption("Expected use (%)", "Of the contracted GPU-hours."),
    "need.jobs": Caption("Your own jobs", "These replace the preset. Shares add up to 100."),
    "need.jobs.name": Caption("Name"),
    "need.jobs.job_gpus": Caption("GPUs in one job"),
    "need.jobs.share_percent": Caption("Share of GPU-hours (%)"),
    "need.jobs.fault_tolerant": Caption("Survives a failed node"),
    "need.jobs.checkpoint_minutes": Caption("Between checkpoints (min)"),
    "need.jobs.checkpoint_write_minutes": Caption("Checkpoint write (min)"),
    "need.jobs.init_minutes": Caption("Restart (min)"),
    "need.jobs.failover_minutes": Caption("Failover (min)"),
    "need.jobs.slowdown_percent": Caption("Slowdown from tolerance (%)"),
    "need.storage": Caption("Storage", "Bids price each tier by its name."),
    "need.storage.tier": Caption("Tier name"),
    "need.storage.usable_tb": Caption("Usable size (TB)"),
    "need.egress_tb_per_month": Caption("Data sent out (TB a month)"),
    "need.exit_tb": Caption("Data to move out at the end (TB)"),
    "need.public_addresses": Caption("Public IP addresses"),
    "need.discount_rate_percent": Caption("Discount rate (% a year)"),
    "need.tax_recoverable": Caption("Tax is recoverable", "If so, it is left out of the cost."),
    "need.engineer_cost_per_year": Caption("Cost of an engineer a year"),
    "need.setup_engineer_months": Caption("Your set-up work (engineer-months)"),
    "need.debugging_engineers": Caption("Engineers who debug, full time"),
    "need.cover_per_gpu_hour": Caption("Cover per GPU-hour", "Rent elsewhere if delivery is late."),
    "must_haves.scheduler": Caption("Scheduler"),
    "must_haves.regions": Caption("Allowed regions", "Spelt as the bids will spell them."),
    "must_haves.attestations": Caption("Attestations", "Such as SOC 2 Type II."),
    "must_haves.minimum_tier": Caption("Lowest tier"),
    "must_haves.minimum_sla_percent": Caption("Lowest uptime commitment (%)"),
    "must_haves.incident_history_days": Caption("Incident history (days)"),
    "must_haves.delivery_by": Caption("Delivered by"),
    "must_haves.maximum_unsecured_prepayment_percent": Caption("Most unsecured prepayment (%)"),
    "award.rule": Caption("Cost is scored on", "Public buyers often must use the formula.", RULES),
    "award.technical_cutoff_percent": Caption(
        "Technical cut-off (%)", "The share of the other points that a bid needs to be ranked."
    ),
    "award.weights": Caption("Weights"),
    "award.weights.cost": Caption("Weight of cost"),
    "award.weights.rating": Caption("Weight of the rating"),
    "award.weights.sla": Caption("Weight of SLA risk"),
    "award.weights.capacity": Caption("Weight of capacity risk"),
    "award.weights.financing": Caption("Weight of financing risk"),
    "award.weights.security": Caption("Weight of security risk"),
    "exchange_rates": Caption("Rates", "For 1 USD = 1,400 KRW, write USD, KRW and 1400."),
    "exchange_rates.base": Caption("One unit of"),
    "exchange_rates.quote": Caption("Is priced in"),
    "exchange_rates.rate": Caption("Rate"),
    "exchange_rates.dated": Caption("Date"),
    "exchange_rates.source": Caption("Source"),
}


def _need(names: str) -> tuple[str, ...]:
    return tuple(f"need.{name}" for name in names.split())


_ESSENTIALS = ("title", *_need("gpus start term_months currency gpu_models"), "invented")


class _TenderForm(TermsForm):
    kind = TenderTerms
    blank = "Any"

    def caption(self, key: str) -> Caption:
        return CAPTIONS.get(key) or Caption("Tender")


class NewTenderForm(_TenderForm):
    sections = (Section("The need", _ESSENTIALS, open=True),)

    preset = forms.ChoiceField(
        label="Workload",
        choices=[(key, f"{each.label}. {each.help}") for key, each in PRESETS.items()],
        initial="pretraining",
        widget=forms.RadioSelect,
    )


class TenderForm(_TenderForm):
    sections = (
        Section("The need", (*_ESSENTIALS, "buyer", "reference", "as_of"), open=True),
        Section(
            "Must-haves",
            ("must_haves", "data_sensitivity", "needed_availability_percent"),
            "A bid that fails a must-have is out, and one that is silent on it is not ranked.",
        ),
        Section("Workload", _need("workload expected_use_percent jobs")),
        Section("Storage and data", _need("storage egress_tb_per_month exit_tb public_addresses")),
        Section(
            "Your own costs",
            _need(
                "discount_rate_percent tax_recoverable engineer_cost_per_year "
                "setup_engineer_months debugging_engineers cover_per_gpu_hour"
            ),
            "Amounts are in the tender's currency. Dossiers mark what they had to assume.",
        ),
        Section("Exchange rates", ("exchange_rates",), "For bids in another currency."),
        Section(
            "Award rule and weights",
            ("award.rule", "award.technical_cutoff_percent", "award.weights"),
            "The six weights add up to 100. Entering the first bid locks them.",
            open=True,
        ),
    )

    reason = forms.CharField(
        label="Reason for changing the award rule",
        help_text="Needed only if you change the locked rule. The comparison prints it.",
        required=False,
        max_length=5000,
        widget=forms.Textarea({"rows": 2}),
    )

    def __init__(self, data: Mapping[str, Any] | None, tender: Tender) -> None:
        super().__init__(data, tender.stored_terms)
        self._award = tender.terms.award
        self.locked = bool(self._award.locked_on or tender.bids.exists())

    def clean(self) -> dict[str, Any]:
        cleaned = super().clean()
        if terms := cleaned.get("terms"):
            if self.locked and terms.award != self._award and not cleaned["reason"]:
                self.add_error("reason", "The award rule is locked. Say why it has to change.")
            try:
                check_jobs(terms.need)
            except InputError as error:
                self.refuse(error)
        return cleaned
