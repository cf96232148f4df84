from typing import Any

from django import forms


class SharedNameForm(forms.ModelForm[Any]):
    """The owner is not on these forms, and Django skips the constraints that mention it."""

    def _get_validation_exclusions(self) -> set[str]:
        return set(super()._get_validation_exclusions()) - {"owner"}  # type: ignore[misc]
