TIER_COLOURS = {
    "platinum": "success",
    "gold": "success",
    "silver": "info",
    "bronze": "info",
    "ribbon": "warning",
    "underperforming": "danger",
    # Unfold shows the bare key of any value that has no entry here.
    "unavailable": "",
}
