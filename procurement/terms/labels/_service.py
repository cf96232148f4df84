"""Labels: service levels, delivery and exit."""

from clustervet.messages import msg
from procurement.terms.labels._label import Label, Unit

LABELS = {
    "sla": Label(
        msg("term.sla", "Service levels"),
        msg("term.sla.help", "What the contract itself promises, not what is usual."),
    ),
    "sla.scope": Label(
        msg("term.sla.scope", "Uptime is measured on"),
        msg("term.sla.scope.help", "The unit that the commitment applies to."),
    ),
    "sla.down_means": Label(
        msg("term.sla.down_means", "Down means"),
        msg(
            "term.sla.down_means.help",
            "Under lost connectivity only, a reachable node with a dead GPU counts as up.",
        ),
    ),
    "sla.commitment_percent": Label(
        msg("term.sla.commitment_percent", "Uptime committed"),
        msg("term.sla.commitment_percent.help", "For each month, such as 99.5."),
        Unit.PERCENT,
    ),
    "sla.rack_down_nodes": Label(
        msg("term.sla.rack_down_nodes", "A rack is down from"),
        msg(
            "term.sla.rack_down_nodes.help",
            "How many of its nodes must be down for the whole rack to count.",
        ),
        Unit.NODES,
    ),
    "sla.exclusions": Label(
        msg("term.sla.exclusions", "Exclusions"),
        msg(
            "term.sla.exclusions.help", "Downtime that is not counted, such as planned maintenance."
        ),
    ),
    "sla.shortest_outage_minutes": Label(
        msg("term.sla.shortest_outage_minutes", "Shortest outage counted"),
        msg(
            "term.sla.shortest_outage_minutes.help", "Shorter outages are left out; 0 if all count."
        ),
        Unit.MINUTES,
    ),
    "sla.credit_steps": Label(
        msg("term.sla.credit_steps", "Service credits"),
        msg("term.sla.credit_steps.help", "One for each step of the credit schedule."),
    ),
    "sla.credit_steps.below_percent": Label(
        msg("term.sla.credit_steps.below_percent", "Uptime below"),
        msg(
            "term.sla.credit_steps.below_percent.help",
            "The monthly uptime under which this credit is due.",
        ),
        Unit.PERCENT,
    ),
    "sla.credit_steps.credit_percent": Label(
        msg("term.sla.credit_steps.credit_percent", "Credit"),
        msg("term.sla.credit_steps.credit_percent.help", "As a share of the fee."),
        Unit.PERCENT,
    ),
    "sla.credit_base": Label(
        msg("term.sla.credit_base", "Credits are a share of"),
        msg("term.sla.credit_base.help", "The fee that the credit is worked out on."),
    ),
    "sla.credit_cap_percent": Label(
        msg("term.sla.credit_cap_percent", "Credits are capped at"),
        msg("term.sla.credit_cap_percent.help", "As a share of the monthly fee."),
        Unit.PERCENT,
    ),
    "sla.claim_deadline_days": Label(
        msg("term.sla.claim_deadline_days", "Time to claim a credit"),
        msg("term.sla.claim_deadline_days.help", "After this the credit is lost."),
        Unit.DAYS,
    ),
    "sla.sole_remedy": Label(
        msg("term.sla.sole_remedy", "Credits are the sole remedy"),
        msg("term.sla.sole_remedy.help", "Yes if the buyer can claim nothing else for downtime."),
    ),
    "sla.detection_minutes": Label(
        msg("term.sla.detection_minutes", "Fault detected within"),
        msg("term.sla.detection_minutes.help", "The promised time to notice a fault."),
        Unit.MINUTES,
    ),
    "sla.detected_by": Label(
        msg("term.sla.detected_by", "Faults are detected by"),
        msg("term.sla.detected_by.help", "Who must notice a fault and report it."),
    ),
    "sla.replacement_hours": Label(
        msg("term.sla.replacement_hours", "Node replaced within"),
        msg("term.sla.replacement_hours.help", "The promised time to supply a working node."),
        Unit.HOURS,
    ),
    "sla.guaranteed_spares": Label(
        msg("term.sla.guaranteed_spares", "Spares guaranteed"),
        msg(
            "term.sla.guaranteed_spares.help",
            "Yes if the contract guarantees a replacement node from a pool.",
        ),
    ),
    "sla.health_checks_by_default": Label(
        msg("term.sla.health_checks_by_default", "Health checks on by default"),
        msg(
            "term.sla.health_checks_by_default.help",
            "Yes if they run without the buyer setting them up.",
        ),
    ),
    "sla.log_access": Label(
        msg("term.sla.log_access", "Access to logs"),
        msg("term.sla.log_access.help", "Yes if the buyer can read node logs and Xid errors."),
    ),
    "delivery": Label(
        msg("term.delivery", "Delivery"),
        msg("term.delivery.help", "When the GPUs arrive, and what happens if they are late."),
    ),
    "delivery.ready_on": Label(
        msg("term.delivery.ready_on", "Ready on"),
        msg(
            "term.delivery.ready_on.help",
            "The date of a single delivery. For several, list tranches instead.",
        ),
    ),
    "delivery.acceptance_tests": Label(
        msg("term.delivery.acceptance_tests", "Acceptance tests"),
        msg(
            "term.delivery.acceptance_tests.help",
            "Yes if the contract lets the buyer test before accepting.",
        ),
    ),
    "delivery.deemed_acceptance_days": Label(
        msg("term.delivery.deemed_acceptance_days", "Deemed accepted after"),
        msg(
            "term.delivery.deemed_acceptance_days.help",
            "How long until the buyer's silence counts as acceptance.",
        ),
        Unit.DAYS,
    ),
    "delivery.billing_starts": Label(
        msg("term.delivery.billing_starts", "Billing starts"),
        msg("term.delivery.billing_starts.help", "The event from which the GPUs are charged."),
    ),
    "delivery.delay_damages_percent": Label(
        msg("term.delivery.delay_damages_percent", "Damages for delay"),
        msg(
            "term.delivery.delay_damages_percent.help",
            "The share of the late GPUs' daily fee that is paid for each day late.",
        ),
        Unit.PERCENT,
    ),
    "delivery.delay_damages_cap_days": Label(
        msg("term.delivery.delay_damages_cap_days", "Damages are paid for at most"),
        msg("term.delivery.delay_damages_cap_days.help", "The cap on damages for delay."),
        Unit.DAYS,
    ),
    "delivery.long_stop": Label(
        msg("term.delivery.long_stop", "Long-stop date"),
        msg(
            "term.delivery.long_stop.help",
            "After this day the buyer may leave a contract that is still undelivered.",
        ),
    ),
    "exit": Label(
        msg("term.exit", "Exit"),
        msg("term.exit.help", "When the buyer may leave, and what protects the service."),
    ),
    "exit.on_chronic_breach": Label(
        msg("term.exit.on_chronic_breach", "Exit on chronic breach"),
        msg(
            "term.exit.on_chronic_breach.help",
            "Yes if the buyer may leave after repeated months below the commitment.",
        ),
    ),
    "exit.chronic_breach_months": Label(
        msg("term.exit.chronic_breach_months", "A breach is chronic after"),
        msg(
            "term.exit.chronic_breach_months.help",
            "Months below the commitment, within any twelve.",
        ),
        Unit.MONTHS,
    ),
    "exit.on_failed_acceptance": Label(
        msg("term.exit.on_failed_acceptance", "Exit on failed acceptance"),
        msg(
            "term.exit.on_failed_acceptance.help",
            "Yes if the buyer may leave when the cluster fails its acceptance tests.",
        ),
    ),
    "exit.on_insolvency": Label(
        msg("term.exit.on_insolvency", "Exit on insolvency"),
        msg(
            "term.exit.on_insolvency.help",
            "Yes if the buyer may leave when the provider becomes insolvent.",
        ),
    ),
    "exit.substitute_supply": Label(
        msg("term.exit.substitute_supply", "Substitute supply"),
        msg(
            "term.exit.substitute_supply.help",
            "Yes if you supply GPUs elsewhere when you cannot deliver these.",
        ),
    ),
    "exit.assignment_needs_consent": Label(
        msg("term.exit.assignment_needs_consent", "Assignment needs consent"),
        msg(
            "term.exit.assignment_needs_consent.help",
            "Yes if the contract cannot be passed on without the buyer's agreement.",
        ),
    ),
    "exit.lender_non_disturbance": Label(
        msg("term.exit.lender_non_disturbance", "Lenders keep the service running"),
        msg(
            "term.exit.lender_non_disturbance.help",
            "Yes if your lenders have agreed to this in the event of a default.",
        ),
    ),
    "exit.data_return_days": Label(
        msg("term.exit.data_return_days", "Time to fetch data"),
        msg(
            "term.exit.data_return_days.help",
            "How long the buyer's data stays available after the end.",
        ),
        Unit.DAYS,
    ),
}
