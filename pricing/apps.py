from django.apps import AppConfig


class PricingConfig(AppConfig):
    name = "pricing"
    verbose_name = "Prices"

    def ready(self) -> None:
        from clustervet.intake.registry import register
        from pricing.readers import quote_table

        register(quote_table.READER)
