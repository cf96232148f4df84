TIER_COLOURS = {
    "platinum": "success",
    "gold": "success",
    "silver": "info",
    "bronze": "info",
    "ribbon": "warning",
    "underperforming": "danger",
}
