"""What the capacity rules say."""

from clustervet.messages import msg
from procurement.risks.findings import Question, Rule, TermRule
from procurement.risks.results import Severity

TERM_RULES = (
    TermRule(
        "delivery.billing_starts",
        ("signature", "delivery"),
        Severity.RED_FLAG,
        Rule(
            msg("risk.capacity.billing_before_acceptance", "Billing starts before acceptance"),
            msg(
                "risk.capacity.billing_before_acceptance.why",
                "The buyer pays for a cluster that may not work yet, and the provider loses its "
                "reason to hurry.",
            ),
            msg(
                "risk.capacity.billing_before_acceptance.ask",
                "Start billing for each tranche on the day that it passes the acceptance tests.",
            ),
        ),
        msg(
            "risk.capacity.billing_before_acceptance.fact",
            "Fees start to run before the buyer has tested and accepted the cluster.",
        ),
        Question(
            msg("risk.capacity.billing_starts_unknown", "When billing starts"),
            msg(
                "risk.capacity.billing_starts_unknown.question",
                "Does billing start at signature, at delivery, or when we accept the cluster?",
            ),
        ),
    ),
    TermRule(
        "capacity.hardware_funded",
        (False,),
        Severity.RED_FLAG,
        Rule(
            msg("risk.capacity.unfunded_hardware", "The hardware is not funded"),
            msg(
                "risk.capacity.unfunded_hardware.why",
                "Delivery depends on a financing that may be late or may fail, and this contract "
                "may be what it is raised on.",
            ),
            msg(
                "risk.capacity.unfunded_hardware.ask",
                "Make signed funding and confirmed purchase orders a condition of the contract, "
                "before any payment.",
            ),
        ),
        msg(
            "risk.capacity.unfunded_hardware.fact",
            "The provider has not yet raised the money for the GPUs in this bid.",
        ),
        Question(
            msg("risk.capacity.hardware_funded_unknown", "Funding of the hardware"),
            msg(
                "risk.capacity.hardware_funded_unknown.question",
                "Are the GPUs in this bid paid for, or covered by committed funding?",
            ),
        ),
    ),
    TermRule(
        "delivery.acceptance_tests",
        (False,),
        Severity.CONCERN,
        Rule(
            msg("risk.capacity.no_acceptance_tests", "There are no acceptance tests"),
            msg(
                "risk.capacity.no_acceptance_tests.why",
                "The buyer has no agreed ground on which to reject a faulty cluster.",
            ),
            msg(
                "risk.capacity.no_acceptance_tests.ask",
                "Attach an acceptance plan with pass marks to the contract.",
            ),
        ),
        msg(
            "risk.capacity.no_acceptance_tests.fact",
            "The bid provides for no tests before the cluster is taken over.",
        ),
        Question(
            msg("risk.capacity.acceptance_tests_unknown", "Acceptance tests"),
            msg(
                "risk.capacity.acceptance_tests_unknown.question",
                "Will the contract include acceptance tests at full scale, with pass marks?",
            ),
        ),
    ),
    TermRule(
        "exit.on_failed_acceptance",
        (False,),
        Severity.CONCERN,
        Rule(
            msg("risk.capacity.no_acceptance_exit", "No exit if acceptance fails"),
            msg(
                "risk.capacity.no_acceptance_exit.why",
                "The buyer stays bound to a cluster that it has rejected.",
            ),
            msg(
                "risk.capacity.no_acceptance_exit.ask",
                "Add a right to terminate, with a full refund, after two failed attempts.",
            ),
        ),
        msg(
            "risk.capacity.no_acceptance_exit.fact",
            "The buyer may not end the contract when the cluster fails its acceptance tests.",
        ),
        Question(
            msg("risk.capacity.on_failed_acceptance_unknown", "Exit if acceptance fails"),
            msg(
                "risk.capacity.on_failed_acceptance_unknown.question",
                "May we end the contract, with a refund, if the cluster fails acceptance?",
            ),
        ),
    ),
    TermRule(
        "delivery.delay_damages_percent",
        (0,),
        Severity.CONCERN,
        Rule(
            msg("risk.capacity.no_delay_damages", "Late delivery costs the provider nothing"),
            msg(
                "risk.capacity.no_delay_damages.why",
                "The buyer alone bears the cost of renting GPUs elsewhere in the meantime.",
            ),
            msg(
                "risk.capacity.no_delay_damages.ask",
                "Set damages for each day late that meet the extra cost of renting elsewhere.",
            ),
        ),
        msg(
            "risk.capacity.no_delay_damages.fact", "The bid offers no damages for a late delivery."
        ),
        Question(
            msg("risk.capacity.delay_damages_percent_unknown", "Damages for late delivery"),
            msg(
                "risk.capacity.delay_damages_percent_unknown.question",
                "What damages do you pay for each day that a delivery is late?",
            ),
        ),
    ),
    TermRule(
        "capacity.spare_parts_on_site",
        (False,),
        Severity.CONCERN,
        Rule(
            msg("risk.capacity.no_spare_parts", "No spare parts are kept on site"),
            msg(
                "risk.capacity.no_spare_parts.why",
                "Each repair waits for a shipment, which can take weeks.",
            ),
            msg(
                "risk.capacity.no_spare_parts.ask",
                "Have a stated stock of GPUs, trays and cables kept on site.",
            ),
        ),
        msg(
            "risk.capacity.no_spare_parts.fact",
            "The provider holds no stock of spare parts at the site.",
        ),
        Question(
            msg("risk.capacity.spare_parts_on_site_unknown", "Spare parts"),
            msg(
                "risk.capacity.spare_parts_on_site_unknown.question",
                "Which spare parts do you keep at the site?",
            ),
        ),
    ),
    TermRule(
        "capacity.on_site_repair_authority",
        (False,),
        Severity.CONCERN,
        Rule(
            msg("risk.capacity.no_repair_authority", "Repairs must wait for the manufacturer"),
            msg(
                "risk.capacity.no_repair_authority.why",
                "Repair times are then outside the provider's control.",
            ),
            msg(
                "risk.capacity.no_repair_authority.ask",
                "Obtain the manufacturer's response times in writing, or authority "
                "for the staff on "
                "site.",
            ),
        ),
        msg(
            "risk.capacity.no_repair_authority.fact",
            "The staff on site are not authorised to repair the hardware.",
        ),
        Question(
            msg("risk.capacity.on_site_repair_authority_unknown", "Repairs on site"),
            msg(
                "risk.capacity.on_site_repair_authority_unknown.question",
                "Are your staff on site authorised to repair the hardware themselves?",
            ),
        ),
    ),
)

NO_LONG_STOP = Rule(
    msg("risk.capacity.no_long_stop", "The delivery terms have no long-stop date"),
    msg(
        "risk.capacity.no_long_stop.why",
        "Without a final deadline the buyer stays bound however late the cluster is.",
    ),
    msg(
        "risk.capacity.no_long_stop.ask",
        "Set a date after which the buyer may walk away with a full refund.",
    ),
)
DISTANT_LONG_STOP = Rule(
    msg("risk.capacity.distant_long_stop", "The long-stop date is far off"),
    msg(
        "risk.capacity.distant_long_stop.why",
        "The buyer must wait that long before it can commit to another provider.",
    ),
    msg(
        "risk.capacity.distant_long_stop.ask",
        "Bring the long-stop date to within 90 days of the promised delivery.",
    ),
)
QUICK_DEEMED_ACCEPTANCE = Rule(
    msg("risk.capacity.quick_deemed_acceptance", "Silence soon counts as acceptance"),
    msg(
        "risk.capacity.quick_deemed_acceptance.why",
        "That is too short to test a cluster under load, and faults found later are the "
        "buyer's problem.",
    ),
    msg(
        "risk.capacity.quick_deemed_acceptance.ask",
        "Allow at least 14 days of testing, and require acceptance in writing.",
    ),
)
LATE_DELIVERY = Rule(
    msg("risk.capacity.late_delivery", "Delivery comes after the start date"),
    msg(
        "risk.capacity.late_delivery.why",
        "The buyer must delay the work or rent GPUs elsewhere until then.",
    ),
    msg(
        "risk.capacity.late_delivery.ask",
        "Have the provider supply other GPUs at the contract price until delivery.",
    ),
)
NOT_ENOUGH_GPUS = Rule(
    msg("risk.capacity.not_enough_gpus", "The provider does not have the GPUs"),
    msg(
        "risk.capacity.not_enough_gpus.why",
        "The rest must be bought or taken from another customer, and neither has been shown.",
    ),
    msg(
        "risk.capacity.not_enough_gpus.ask",
        "Obtain purchase orders or serial numbers for every GPU in the bid before signing.",
    ),
)
NOT_INSTALLED = Rule(
    msg("risk.capacity.not_installed", "GPUs that are due soon are not installed"),
    msg(
        "risk.capacity.not_installed.why",
        "Installing, cabling and testing a cluster takes months, so the date is likely to "
        "be missed.",
    ),
    msg(
        "risk.capacity.not_installed.ask",
        "Inspect the site, obtain a dated build plan, and pay only as tranches are accepted.",
    ),
)
NOT_READY = Rule(
    msg("risk.capacity.not_ready", "Part of the capacity is not ready"),
    msg("risk.capacity.not_ready.why", "Any delay in the build passes straight to the buyer."),
    msg(
        "risk.capacity.not_ready.ask",
        "Tie payments to delivery milestones, and obtain a monthly progress report.",
    ),
)
NOT_ENOUGH_POWER = Rule(
    msg("risk.capacity.not_enough_power", "The site lacks the power"),
    msg(
        "risk.capacity.not_enough_power.why",
        "Announced megawatts run nothing, and a new grid connection can take longer than "
        "the hardware.",
    ),
    msg(
        "risk.capacity.not_enough_power.ask",
        "Obtain the utility's or the site operator's written date for the power, and make "
        "it a condition.",
    ),
)
LEASE_ENDS_IN_TERM = Rule(
    msg("risk.capacity.lease_ends_in_term", "The site lease ends before the contract"),
    msg(
        "risk.capacity.lease_ends_in_term.why",
        "The provider could lose the building while the buyer's work is still running in it.",
    ),
    msg(
        "risk.capacity.lease_ends_in_term.ask",
        "Obtain proof that the lease is extended beyond the term, or a right to leave with "
        "a refund.",
    ),
)
UNDISCLOSED_RESELLER = Rule(
    msg("risk.capacity.undisclosed_reseller", "The bidder appears to be an undisclosed reseller"),
    msg(
        "risk.capacity.undisclosed_reseller.why",
        "The buyer would have no contract with the company that controls the hardware, and "
        "could lose it in a dispute between the two.",
    ),
    msg(
        "risk.capacity.undisclosed_reseller.ask",
        "Have the bidder name its supplier, and obtain the owner's written promise to keep "
        "the service running.",
    ),
)
RESELLER = Rule(
    msg("risk.capacity.reseller", "The bidder resells another company's cluster"),
    msg(
        "risk.capacity.reseller.why",
        "Repairs and continued service depend on a contract to which the buyer is not a party.",
    ),
    msg(
        "risk.capacity.reseller.ask",
        "Obtain the owner's written promise to keep the service running, on the same SLA.",
    ),
)
SMALL_SCALE_EVIDENCE = Rule(
    msg("risk.capacity.small_scale_evidence", "The tests were far smaller than the order"),
    msg(
        "risk.capacity.small_scale_evidence.why",
        "Network and reliability faults often appear only at scale.",
    ),
    msg(
        "risk.capacity.small_scale_evidence.ask",
        "Make a test at full scale a condition of acceptance.",
    ),
)
OTHER_CLUSTER_EVIDENCE = Rule(
    msg("risk.capacity.other_cluster_evidence", "Some evidence may come from another cluster"),
    msg(
        "risk.capacity.other_cluster_evidence.why",
        "Results do not carry over between sites or GPU generations.",
    ),
    msg(
        "risk.capacity.other_cluster_evidence.ask",
        "Repeat those tests on the cluster that is offered.",
    ),
)
ASK_DELIVERY = Question(
    msg("risk.capacity.delivery_unknown", "The delivery date"),
    msg(
        "risk.capacity.delivery_unknown.question",
        "On what date will each tranche be ready for acceptance tests?",
    ),
)
ASK_LONG_STOP = Question(
    msg("risk.capacity.long_stop_unknown", "The long-stop date"),
    msg(
        "risk.capacity.long_stop_unknown.question",
        "After what date may we end the contract, with a full refund, if the cluster has "
        "not been delivered?",
    ),
)
ASK_DEEMED_ACCEPTANCE = Question(
    msg("risk.capacity.deemed_acceptance_unknown", "Time allowed for acceptance"),
    msg(
        "risk.capacity.deemed_acceptance_unknown.question",
        "How many days do we have to test a delivery before it counts as accepted?",
    ),
)
ASK_GPUS = Question(
    msg("risk.capacity.gpus_unknown", "GPUs installed and free"),
    msg(
        "risk.capacity.gpus_unknown.question",
        "How many GPUs of this model are installed at the site, how many have passed your "
        "own tests, and how many of those are not promised to anyone else?",
    ),
)
ASK_ORDERS = Question(
    msg("risk.capacity.orders_unknown", "GPUs on order"),
    msg(
        "risk.capacity.orders_unknown.question",
        "How many GPUs of this model have you ordered for the site in all, counting those "
        "installed?",
    ),
)
ASK_POWER = Question(
    msg("risk.capacity.power_unknown", "Power at the site"),
    msg(
        "risk.capacity.power_unknown.question",
        "How many megawatts are live at the site today, and exactly which GPU model will "
        "they feed?",
    ),
)
ASK_LEASE = Question(
    msg("risk.capacity.lease_unknown", "The site lease"),
    msg(
        "risk.capacity.lease_unknown.question",
        "Do you own the site? If not, when does your lease end?",
    ),
)
ASK_OWNER = Question(
    msg("risk.capacity.owner_unknown", "Who owns and runs the hardware"),
    msg(
        "risk.capacity.owner_unknown.question",
        "Which company owns the GPUs, which runs the site, and are you reselling another "
        "company's capacity?",
    ),
)
ASK_SCALE = Question(
    msg("risk.capacity.scale_unknown", "Tests on this cluster"),
    msg(
        "risk.capacity.scale_unknown.question",
        "May we run tests on the cluster that is offered, and on how many nodes?",
    ),
)
