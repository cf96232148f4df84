"""Issues a contract's renewal brief."""

from dataclasses import dataclass
from datetime import date, timedelta

from django.db.models import QuerySet

from clustervet.accounts.models import User
from clustervet.errors import InputError
from clustervet.files.storage import store
from clustervet.jobs.models import Job
from clustervet.jobs.services import enqueue, log_request
from clustervet.money import Money
from pricing.costing.currency import with_fixed_rates
from pricing.costing.months import add_months
from pricing.services.indices import current_points
from pricing.services.rates import rates_as_of
from procurement.documents.issuing import issue
from procurement.documents.series import Grounds, Series
from procurement.documents.staleness import review
from procurement.models import Cause, Claim, Contract, RenewalBrief, Statement
from procurement.models.invoices import check_of
from procurement.renewal.brief import Brief
from procurement.renewal.months import MonthRun
from procurement.services.contract_lock import check_stands
from procurement.services.dossiers import check_language
from procurement.services.statements import contract_grounds, current_statements, period_in_service


def request_brief(contract: Contract, *, language: str = "en", user: User | None = None) -> Job:
    check_language(language)
    check_stands(contract)
    job = enqueue(
        "procurement.issue_renewal_brief",
        {"contract_id": contract.pk, "language": language},
        title=f"Renewal brief: {contract.title}",
        owner=contract.owner,
        requested_by=user,
        queue="render",
    )
    return log_request(job, contract)


def issue_brief(
    contract: Contract, *, language: str = "en", user: User | None = None
) -> RenewalBrief:
    check_stands(contract)
    return issue(_Briefs(contract), language=language, user=user)


def review_briefs(contract: Contract) -> list[RenewalBrief]:
    return review(_Briefs(contract)) if contract.briefs.exists() else []


@dataclass
class _Briefs(Series[RenewalBrief, Brief]):
    contract: Contract

    @property
    def subject(self) -> Contract:
        return self.contract

    def versions(self) -> QuerySet[RenewalBrief]:
        return self.contract.briefs.all()

    def as_of(self) -> date:
        return self.contract.today()

    def grounds(self, as_of: date) -> Grounds:
        """Market prices are left out, as they would outdate it daily."""
        contract = self.contract
        amended = [(day, t.inputs.tender.need, t.inputs.bid) for day, t in contract.amended]
        invoices = contract.invoices.filter(withdrawn_at=None).order_by("id")
        paid = contract.claims.filter(state=Claim.State.PAID)
        return {
            Cause.CONTRACT: [
                *contract_grounds(contract),
                *amended,
                contract.ended_on,
                contract.is_withdrawn,
            ],
            Cause.STATEMENTS: [(each.month, each.version) for each in self._statements().values()],
            Cause.BILLING: [
                [(each.stored_lines, bool(each.stored_doubts)) for each in invoices],
                [(each.month, each.stored_paid) for each in paid],
            ],
        }

    def wait_for_files(self) -> None:
        """It reads statements, and no file."""

    def calculate(self, as_of: date, previous: RenewalBrief | None) -> Brief:
        from procurement.renewal.build import BriefInputs, build_brief

        contract, terms = self.contract, self.contract.latest_terms
        tender, dossier = terms.inputs.tender, contract.award and contract.award.dossier
        # A part of a split award has fixed fees on fewer GPUs than its dossier had.
        signed = terms.cost.currency, contract.baseline.cost.gpus
        if dossier and (dossier.contents.cost.currency, dossier.contents.cost.gpus) != signed:
            dossier = None
        model, invented = (
            terms.inputs.bid.cluster.gpu_model,
            tender.invented or terms.inputs.bid.invented,
        )
        inputs = BriefInputs(
            as_of=as_of,
            title=contract.title,
            ended_on=contract.ended_on,
            forecast=dossier.contents if dossier else contract.baseline,
            dossier=dossier.number if dossier else "",
            terms=terms,
            months=tuple(self._months(as_of)),
            prices=current_points(model or "", as_of, invented=invented),
            # A rate that was fixed for the tender is used only if no recorded one is.
            rates=with_fixed_rates(rates_as_of(as_of), tender.exchange_rates),
        )
        return build_brief(inputs)

    def render(
        self, contents: Brief, *, version: int, language: str, previous: RenewalBrief | None
    ) -> RenewalBrief:
        from procurement.rendering.renewal import render_brief

        pdf = render_brief(contents, number=str(version), language=language)
        return RenewalBrief(contract=self.contract, pdf=store(pdf))

    def _statements(self) -> dict[date, Statement]:
        """One that is outdated may be wrong, so its month is unknown until it is drawn up again."""
        return {s.month: s for s in current_statements(self.contract) if not s.is_stale}

    def _months(self, as_of: date) -> list[MonthRun]:
        contract, statements = self.contract, self._statements()
        check, currency = check_of(contract), contract.latest_terms.inputs.bid.price.currency
        claims = {claim.month: claim for claim in contract.claims.all()}
        starts = (terms.cost.starts_on for terms in (contract.baseline, contract.latest_terms))
        month, runs = min((*starts, *(each.month for each in check.overcharges))).replace(day=1), []
        while month <= min(as_of, contract.last_day):
            ended = min(add_months(month, 1) - timedelta(1), contract.last_day) < as_of
            statement = statements.get(month)
            run = MonthRun(
                month=month,
                terms=contract.terms_on(month),
                node_hours=_node_hours(contract, month) if ended else 0,
                statement=statement.contents if statement and ended else None,
                version=statement.version if statement else 0,
                check=check,
                received=claims[month].received if month in claims else Money.total(0, currency),
            )
            runs += [run] * bool(run.node_hours or run.overcharge)
            month = add_months(month, 1)
        return runs


def _node_hours(contract: Contract, month: date) -> float:
    try:
        return period_in_service(contract, month).node_hours
    except InputError:
        return 0
