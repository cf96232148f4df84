"""What the SLA rules say."""

from clustervet.messages import msg
from procurement.risks.findings import Question, Rule, TermRule
from procurement.risks.results import Severity

TERM_RULES = (
    TermRule(
        "sla.down_means",
        ("connectivity",),
        Severity.RED_FLAG,
        Rule(
            msg("risk.sla.connectivity_only", "A dead GPU does not count as downtime"),
            msg(
                "risk.sla.connectivity_only.why",
                "Most GPU faults leave the node reachable, so the buyer pays in full for machines "
                "that cannot work.",
            ),
            msg(
                "risk.sla.connectivity_only.ask",
                "Count a node as down from any GPU, NVLink or fabric fault until a working node is "
                "back.",
            ),
        ),
        msg(
            "risk.sla.connectivity_only.fact",
            "The SLA counts a node as down only when it cannot be reached.",
        ),
        Question(
            msg("risk.sla.down_means_unknown", "What counts as downtime"),
            msg(
                "risk.sla.down_means_unknown.question",
                "Does a node count as down when a GPU or its fabric link fails but the node can "
                "still be reached?",
            ),
        ),
    ),
    TermRule(
        "sla.sole_remedy",
        (True,),
        Severity.RED_FLAG,
        Rule(
            msg("risk.sla.sole_remedy", "Credits are the only remedy"),
            msg(
                "risk.sla.sole_remedy.why",
                "A credit returns a small part of the fee. The buyer could claim nothing more, "
                "however long the service stayed bad.",
            ),
            msg(
                "risk.sla.sole_remedy.ask",
                "Keep the rights to claim damages and to terminate, in addition to credits.",
            ),
        ),
        msg(
            "risk.sla.sole_remedy.fact",
            "The bid makes service credits the sole remedy for downtime.",
        ),
        Question(
            msg("risk.sla.sole_remedy_unknown", "Remedies beyond credits"),
            msg(
                "risk.sla.sole_remedy_unknown.question",
                "Are service credits our only remedy for downtime, or may we also "
                "claim damages and "
                "terminate?",
            ),
        ),
    ),
    TermRule(
        "exit.on_chronic_breach",
        (False,),
        Severity.CONCERN,
        Rule(
            msg("risk.sla.no_chronic_exit", "No exit after repeated breaches"),
            msg(
                "risk.sla.no_chronic_exit.why",
                "The buyer would keep paying for a poor cluster while renting another.",
            ),
            msg(
                "risk.sla.no_chronic_exit.ask",
                "Add a right to terminate, with a refund, after three missed months in any twelve.",
            ),
        ),
        msg(
            "risk.sla.no_chronic_exit.fact",
            "The buyer may not end the contract when the SLA is missed month after month.",
        ),
        Question(
            msg("risk.sla.on_chronic_breach_unknown", "Exit after repeated breaches"),
            msg(
                "risk.sla.on_chronic_breach_unknown.question",
                "After how many missed months may we end the contract without penalty?",
            ),
        ),
    ),
    TermRule(
        "sla.detected_by",
        ("customer",),
        Severity.CONCERN,
        Rule(
            msg("risk.sla.customer_detects", "The buyer must find the faults"),
            msg(
                "risk.sla.customer_detects.why",
                "A fault at night or at the weekend runs for hours before it earns anything.",
            ),
            msg(
                "risk.sla.customer_detects.ask",
                "Start the clock at the first sign of the fault in the provider's own monitoring.",
            ),
        ),
        msg("risk.sla.customer_detects.fact", "Downtime starts only when the buyer reports it."),
        Question(
            msg("risk.sla.detected_by_unknown", "Who detects faults"),
            msg(
                "risk.sla.detected_by_unknown.question",
                "Does downtime start when your monitoring sees a fault, or when we report it?",
            ),
        ),
    ),
    TermRule(
        "sla.health_checks_by_default",
        (False,),
        Severity.CONCERN,
        Rule(
            msg("risk.sla.no_health_checks", "Health checks are off by default"),
            msg(
                "risk.sla.no_health_checks.why",
                "Jobs keep landing on a broken node until someone notices.",
            ),
            msg(
                "risk.sla.no_health_checks.ask",
                "Have health checks run from the first day and take failed nodes out of service.",
            ),
        ),
        msg(
            "risk.sla.no_health_checks.fact",
            "The provider does not run node health checks unless asked.",
        ),
        Question(
            msg("risk.sla.health_checks_by_default_unknown", "Health checks"),
            msg(
                "risk.sla.health_checks_by_default_unknown.question",
                "Do health checks run by default, and do they take a failed node out of service?",
            ),
        ),
    ),
    TermRule(
        "sla.log_access",
        (False,),
        Severity.CONCERN,
        Rule(
            msg("risk.sla.no_log_access", "No access to fault logs"),
            msg(
                "risk.sla.no_log_access.why",
                "Without them the buyer cannot prove an outage, and so cannot claim for it.",
            ),
            msg(
                "risk.sla.no_log_access.ask",
                "Obtain read access to kernel logs, GPU error records and the incident history.",
            ),
        ),
        msg(
            "risk.sla.no_log_access.fact",
            "The buyer may not read the kernel logs and GPU error records.",
        ),
        Question(
            msg("risk.sla.log_access_unknown", "Access to fault logs"),
            msg(
                "risk.sla.log_access_unknown.question",
                "May we read the kernel logs and GPU error (Xid) records of our nodes?",
            ),
        ),
    ),
)

NO_SPARES = TermRule(
    "sla.guaranteed_spares",
    (False,),
    Severity.CONCERN,
    Rule(
        msg("risk.sla.no_spares", "No spare nodes are guaranteed"),
        msg(
            "risk.sla.no_spares.why",
            "A large job then waits days for a repair, unless the buyer pays for spares of its "
            "own.",
        ),
        msg(
            "risk.sla.no_spares.ask",
            "Have the provider guarantee a pool of spare nodes at its own cost.",
        ),
    ),
    msg(
        "risk.sla.no_spares.fact",
        "The contract does not guarantee a replacement for a failed node.",
    ),
    Question(
        msg("risk.sla.guaranteed_spares_unknown", "Spare nodes"),
        msg(
            "risk.sla.guaranteed_spares_unknown.question",
            "Do you guarantee a replacement from a pool of spare nodes, and how large is the pool?",
        ),
    ),
)
FABRIC_NOT_COUNTED = Rule(
    msg("risk.sla.fabric_not_counted", "A network fault does not count as downtime"),
    msg(
        "risk.sla.fabric_not_counted.why",
        "Jobs that span several nodes stop when the fabric fails, though every GPU is healthy.",
    ),
    msg(
        "risk.sla.fabric_not_counted.ask",
        "Add faults of the GPU fabric to the definition of downtime.",
    ),
)
HARDWARE_EXCLUDED = Rule(
    msg("risk.sla.hardware_excluded", "Hardware faults are excluded from the SLA"),
    msg(
        "risk.sla.hardware_excluded.why",
        "Hardware faults are the main cause of lost time on a GPU cluster, so the promise "
        "covers little.",
    ),
    msg(
        "risk.sla.hardware_excluded.ask",
        "Strike this exclusion, or limit it to damage that the buyer causes.",
    ),
)
LOW_COMMITMENT = Rule(
    msg("risk.sla.low_commitment", "The uptime promise is too low"),
    msg(
        "risk.sla.low_commitment.why",
        "The provider can deliver less than the work needs and owe nothing.",
    ),
    msg(
        "risk.sla.low_commitment.ask",
        "Raise the commitment to the level needed, measured per node each month.",
    ),
)
NO_CREDITS = Rule(
    msg("risk.sla.no_credits", "Missing the SLA costs the provider nothing"),
    msg(
        "risk.sla.no_credits.why",
        "A promise with no price attached gives the provider no reason to keep it.",
    ),
    msg(
        "risk.sla.no_credits.ask",
        "Add credits that start at the commitment and rise to the whole monthly fee.",
    ),
)
LOW_CREDIT_CAP = Rule(
    msg("risk.sla.low_credit_cap", "Credits stop at a low ceiling"),
    msg(
        "risk.sla.low_credit_cap.why",
        "Most of the fee stays due even in a month when nothing works.",
    ),
    msg("risk.sla.low_credit_cap.ask", "Let credits rise to the whole monthly fee."),
)
SHORT_CLAIM_WINDOW = Rule(
    msg("risk.sla.short_claim_window", "Credits lapse quickly"),
    msg(
        "risk.sla.short_claim_window.why",
        "A credit that is not claimed in time, with logs, is lost.",
    ),
    msg(
        "risk.sla.short_claim_window.ask",
        "Have credits applied automatically, or allow 60 days to claim.",
    ),
)
SHORT_OUTAGES_IGNORED = Rule(
    msg("risk.sla.short_outages_ignored", "Short outages are not counted"),
    msg(
        "risk.sla.short_outages_ignored.why",
        "Even a brief fault stops a training job and loses its work since the last checkpoint.",
    ),
    msg("risk.sla.short_outages_ignored.ask", "Count every outage from its first minute."),
)
SLOW_DETECTION = Rule(
    msg("risk.sla.slow_detection", "Faults are found too slowly"),
    msg(
        "risk.sla.slow_detection.why",
        "A job makes no progress, at full price, until the fault is found.",
    ),
    msg(
        "risk.sla.slow_detection.ask",
        "Write the detection time needed into the SLA, with a credit for missing it.",
    ),
)
SLOW_REPLACEMENT = Rule(
    msg("risk.sla.slow_replacement", "Failed nodes are replaced too slowly"),
    msg(
        "risk.sla.slow_replacement.why",
        "The buyer must either leave a large job waiting or pay for spare nodes.",
    ),
    msg(
        "risk.sla.slow_replacement.ask",
        "Write the replacement time needed into the SLA, with a credit for missing it.",
    ),
)
RECORD_FALLS_SHORT = Rule(
    msg("risk.sla.record_falls_short", "The uptime record falls short"),
    msg(
        "risk.sla.record_falls_short.why",
        "The cluster's own history is a better guide to the future than the promise.",
    ),
    msg(
        "risk.sla.record_falls_short.ask",
        "Ask what caused the downtime and what has changed since, and make a clean month "
        "part of acceptance.",
    ),
)
ASK_COMMITMENT = Question(
    msg("risk.sla.commitment_unknown", "The uptime commitment"),
    msg("risk.sla.commitment_unknown.question", "What monthly uptime do you commit to?"),
)
ASK_CREDITS = Question(
    msg("risk.sla.credits_unknown", "Service credits"),
    msg("risk.sla.credits_unknown.question", "What credit is due at each level of monthly uptime?"),
)
ASK_EXCLUSIONS = Question(
    msg("risk.sla.exclusions_unknown", "Exclusions from the SLA"),
    msg(
        "risk.sla.exclusions_unknown.question",
        "Which causes of downtime does the SLA exclude? Please list them all.",
    ),
)
ASK_CREDIT_TERMS = Question(
    msg("risk.sla.credit_terms_unknown", "How credits are calculated"),
    msg(
        "risk.sla.credit_terms_unknown.question",
        "Is uptime measured per node, per rack or for the whole cluster? On which fee is a "
        "credit calculated, and is it capped?",
    ),
)
ASK_CLAIMS = Question(
    msg("risk.sla.claims_unknown", "How credits are claimed"),
    msg(
        "risk.sla.claims_unknown.question",
        "What is the shortest outage that counts, and how many days do we have to claim for it?",
    ),
)
ASK_DETECTION = Question(
    msg("risk.sla.detection_unknown", "Time to detect a fault"),
    msg(
        "risk.sla.detection_unknown.question",
        "Within how many minutes do you commit to detect a failed GPU or link?",
    ),
)
ASK_REPLACEMENT = Question(
    msg("risk.sla.replacement_unknown", "Time to replace a node"),
    msg(
        "risk.sla.replacement_unknown.question",
        "Within how many hours do you commit to have a working node in place of a failed one?",
    ),
)
ASK_HISTORY = Question(
    msg("risk.sla.history_unknown", "The uptime record"),
    msg(
        "risk.sla.history_unknown.question",
        "Can you supply this cluster's incident log, with its node count, for a period that "
        "we choose?",
    ),
)
THIN_RECORD = Rule(
    msg("risk.sla.thin_record", "Too few faults were timed"),
    msg(
        "risk.sla.thin_record.why",
        "The cost uses the measured times, and a few faults can be lucky or staged.",
    ),
    msg(
        "risk.sla.thin_record.ask",
        "Get the times of more faults, and write the measured times into the SLA.",
    ),
)
