"""After the award: acceptance, monthly statements and claims."""
