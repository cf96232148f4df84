from clustervet.web.forms import EditForm


class SharedNameForm(EditForm):
    """The owner is not on these forms, and Django skips the constraints that mention it."""

    def _get_validation_exclusions(self) -> set[str]:
        return set(super()._get_validation_exclusions()) - {"owner"}  # type: ignore[misc]
