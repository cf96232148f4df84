"""Amounts of money, and the one place where they are rounded."""

from dataclasses import dataclass
from decimal import ROUND_HALF_UP, Decimal, localcontext

from babel.numbers import format_currency, get_currency_precision


@dataclass(frozen=True)
class Money:
    amount: Decimal
    currency: str

    @classmethod
    def total(cls, amount: Decimal | float, currency: str) -> "Money":
        """An amount rounded to the currency's minor unit (none for KRW)."""
        return cls(_rounded(amount, get_currency_precision(currency)), currency)

    @classmethod
    def rate(cls, amount: Decimal | float, currency: str) -> "Money":
        """A unit price, which keeps two more places than a total."""
        return cls(_rounded(amount, get_currency_precision(currency) + 2), currency)

    def shown(self, locale: str = "en") -> str:
        """Whole units from a thousand up, where cents would be false precision."""
        whole = abs(self.amount) >= 1000
        amount = _rounded(self.amount, 0 if whole else get_currency_precision(self.currency))
        pattern = "¤#,##0" if whole else None
        return format_currency(amount, self.currency, pattern, locale, currency_digits=not whole)


def _rounded(amount: Decimal | float, places: int) -> Decimal:
    exact = Decimal(str(amount))
    with localcontext(prec=max(28, exact.adjusted() + places + 2)):
        # Adding zero turns a negative zero into a plain one.
        return exact.quantize(Decimal(1).scaleb(-places), ROUND_HALF_UP) + 0
