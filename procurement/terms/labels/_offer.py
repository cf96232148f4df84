"""Labels: the offer, the cluster, the parties and the price."""

from clustervet.messages import msg
from procurement.terms.labels._label import Label, Unit

LABELS = {
    "provider": Label(
        msg("term.provider", "Provider"),
        msg("term.provider.help", "The name under which you trade."),
    ),
    "invented": Label(
        msg("term.invented", "Invented example"),
        msg("term.invented.help", "Yes only for an example about a company that does not exist."),
    ),
    "dated": Label(
        msg("term.dated", "Date of the bid"),
        msg("term.dated.help", "The day on which this offer is made."),
    ),
    "valid_until": Label(
        msg("term.valid_until", "Valid until"),
        msg("term.valid_until.help", "The last day on which the offer can be accepted."),
    ),
    "attestations": Label(
        msg("term.attestations", "Attestations held"),
        msg("term.attestations.help", "Current ones only, such as SOC 2 Type II or ISO 27001."),
    ),
    "cluster": Label(
        msg("term.cluster", "Cluster"), msg("term.cluster.help", "The hardware on offer.")
    ),
    "cluster.name": Label(
        msg("term.cluster.name", "Cluster name"),
        msg("term.cluster.name.help", "Your own name for this cluster."),
    ),
    "cluster.site": Label(
        msg("term.cluster.site", "Site"),
        msg("term.cluster.site.help", "The data centre that houses it."),
    ),
    "cluster.region": Label(
        msg("term.cluster.region", "Region"),
        msg(
            "term.cluster.region.help",
            "The region that the site is in, named as the tender names it.",
        ),
    ),
    "cluster.gpu_model": Label(
        msg("term.cluster.gpu_model", "GPU model"),
        msg("term.cluster.gpu_model.help", "With its variant, such as H100 SXM."),
    ),
    "cluster.nodes": Label(
        msg("term.cluster.nodes", "Size of the cluster"),
        msg("term.cluster.nodes.help", "The number of GPU nodes on offer."),
        Unit.NODES,
    ),
    "cluster.form": Label(
        msg("term.cluster.form", "Form"),
        msg("term.cluster.form.help", "Separate HGX nodes, or NVL72 racks."),
    ),
    "cluster.gpus_per_node": Label(
        msg("term.cluster.gpus_per_node", "GPUs in a node"),
        msg("term.cluster.gpus_per_node.help", "Taken as 8, or 4 on NVL72, unless given."),
        Unit.GPUS,
    ),
    "cluster.fabric": Label(
        msg("term.cluster.fabric", "Fabric"),
        msg("term.cluster.fabric.help", "The network that joins the GPU nodes."),
    ),
    "cluster.fabric_gbit_per_gpu": Label(
        msg("term.cluster.fabric_gbit_per_gpu", "Fabric speed"),
        msg("term.cluster.fabric_gbit_per_gpu.help", "The link speed for each GPU, such as 400."),
        Unit.GBIT,
    ),
    "cluster.scheduler": Label(
        msg("term.cluster.scheduler", "Scheduler"),
        msg("term.cluster.scheduler.help", "The scheduler that you manage for the buyer."),
    ),
    "parties": Label(
        msg("term.parties", "Parties"),
        msg("term.parties.help", "Who signs, and who stands behind the contract."),
    ),
    "parties.signing_entity": Label(
        msg("term.parties.signing_entity", "Signing entity"),
        msg("term.parties.signing_entity.help", "The full legal name of the company that signs."),
    ),
    "parties.signer_is_special_purpose": Label(
        msg("term.parties.signer_is_special_purpose", "Signer is a special-purpose company"),
        msg(
            "term.parties.signer_is_special_purpose.help",
            "Yes if it exists only to hold this contract or its hardware.",
        ),
    ),
    "parties.guarantor": Label(
        msg("term.parties.guarantor", "Guarantor"),
        msg(
            "term.parties.guarantor.help",
            "The legal name of the company that guarantees the contract, or “none”.",
        ),
    ),
    "parties.hardware_owner": Label(
        msg("term.parties.hardware_owner", "Hardware owner"),
        msg("term.parties.hardware_owner.help", "The company that owns the GPUs."),
    ),
    "parties.site_operator": Label(
        msg("term.parties.site_operator", "Site operator"),
        msg("term.parties.site_operator.help", "The company that runs the data centre."),
    ),
    "parties.reseller": Label(
        msg("term.parties.reseller", "Reseller"),
        msg("term.parties.reseller.help", "Yes if the signer resells another company's cluster."),
    ),
    "price": Label(
        msg("term.price", "Price"),
        msg(
            "term.price.help",
            "Give the GPU price in exactly one of the three ways. Write 0 for a charge that "
            "you do not make.",
        ),
    ),
    "price.currency": Label(
        msg("term.price.currency", "Currency"),
        msg(
            "term.price.currency.help",
            "The three-letter code, such as USD or KRW, of the price and the prepayment.",
        ),
    ),
    "price.per_gpu_hour": Label(
        msg("term.price.per_gpu_hour", "Price per GPU-hour"),
        msg("term.price.per_gpu_hour.help", "Before tax. Give only one of the three GPU prices."),
        Unit.MONEY,
    ),
    "price.per_node_month": Label(
        msg("term.price.per_node_month", "Price per node-month"),
        msg("term.price.per_node_month.help", "Before tax. Give only one of the three GPU prices."),
        Unit.MONEY,
    ),
    "price.total": Label(
        msg("term.price.total", "Price for the whole term"),
        msg("term.price.total.help", "Before tax. Give only one of the three GPU prices."),
        Unit.MONEY,
    ),
    "price.hours_per_month": Label(
        msg("term.price.hours_per_month", "Hours billed in a month"),
        msg("term.price.hours_per_month.help", "Only if the contract fixes a number, such as 730."),
        Unit.HOURS,
    ),
    "price.tax_percent": Label(
        msg("term.price.tax_percent", "Tax"),
        msg("term.price.tax_percent.help", "The rate that is added to the bill."),
        Unit.PERCENT,
    ),
    "price.orchestration_premium_percent": Label(
        msg("term.price.orchestration_premium_percent", "Premium for a managed scheduler"),
        msg("term.price.orchestration_premium_percent.help", "Added to the GPU price."),
        Unit.PERCENT,
    ),
    "price.tranches": Label(
        msg("term.price.tranches", "Tranches"),
        msg("term.price.tranches.help", "One for each delivery, if the GPUs arrive in several."),
    ),
    "price.tranches.gpus": Label(
        msg("term.price.tranches.gpus", "GPUs delivered"),
        msg("term.price.tranches.gpus.help", "In this delivery alone."),
        Unit.GPUS,
    ),
    "price.tranches.delivery": Label(
        msg("term.price.tranches.delivery", "Delivery date"),
        msg("term.price.tranches.delivery.help", "When these GPUs are ready for use."),
    ),
    "price.step_ups": Label(
        msg("term.price.step_ups", "Price changes"),
        msg("term.price.step_ups.help", "One for each change to the GPU price during the term."),
    ),
    "price.step_ups.from_month": Label(
        msg("term.price.step_ups.from_month", "From month"),
        msg("term.price.step_ups.from_month.help", "The first month of the term is 1."),
    ),
    "price.step_ups.percent": Label(
        msg("term.price.step_ups.percent", "Change"),
        msg("term.price.step_ups.percent.help", "Negative for a reduction."),
        Unit.PERCENT,
    ),
    "price.free_months": Label(
        msg("term.price.free_months", "Free months"),
        msg(
            "term.price.free_months.help", "Months of the term for which the GPUs are not charged."
        ),
        Unit.MONTHS,
    ),
    "price.minimum_commitment_percent": Label(
        msg("term.price.minimum_commitment_percent", "Minimum commitment"),
        msg(
            "term.price.minimum_commitment_percent.help",
            "The share of the GPU-hours that is paid for, used or not.",
        ),
        Unit.PERCENT,
    ),
    "price.storage": Label(
        msg("term.price.storage", "Storage prices"),
        msg("term.price.storage.help", "One for each storage tier, named as the tender names it."),
    ),
    "price.storage.tier": Label(
        msg("term.price.storage.tier", "Storage tier"),
        msg("term.price.storage.tier.help", "The tender's name for it."),
    ),
    "price.storage.per_month": Label(
        msg("term.price.storage.per_month", "Monthly price"),
        msg("term.price.storage.per_month.help", "For one unit of storage."),
        Unit.MONEY,
    ),
    "price.storage.unit": Label(
        msg("term.price.storage.unit", "Priced per"),
        msg("term.price.storage.unit.help", "Taken as TB unless given."),
    ),
    "price.storage.usable_percent": Label(
        msg("term.price.storage.usable_percent", "Usable share"),
        msg(
            "term.price.storage.usable_percent.help", "Below 100 if the price is for raw capacity."
        ),
        Unit.PERCENT,
    ),
    "price.egress_per_tb": Label(
        msg("term.price.egress_per_tb", "Egress, per TB"),
        msg("term.price.egress_per_tb.help", "The charge for data that leaves the site."),
        Unit.MONEY,
    ),
    "price.address_per_month": Label(
        msg("term.price.address_per_month", "Public address, per month"),
        msg("term.price.address_per_month.help", "The charge for each public IP address."),
        Unit.MONEY,
    ),
    "price.exit_fee": Label(
        msg("term.price.exit_fee", "Exit fee"),
        msg("term.price.exit_fee.help", "Paid once, when the buyer leaves."),
        Unit.MONEY,
    ),
    "price.control_plane_per_month": Label(
        msg("term.price.control_plane_per_month", "Control plane, per month"),
        msg("term.price.control_plane_per_month.help", "The charge for login and CPU nodes."),
        Unit.MONEY,
    ),
    "price.support_percent": Label(
        msg("term.price.support_percent", "Support"),
        msg(
            "term.price.support_percent.help",
            "As a share of the monthly bill. Give this or support bands, not both.",
        ),
        Unit.PERCENT,
    ),
    "price.support_bands": Label(
        msg("term.price.support_bands", "Support bands"),
        msg(
            "term.price.support_bands.help",
            "Only if the rate for support depends on the size of the monthly bill.",
        ),
    ),
    "price.support_bands.above": Label(
        msg("term.price.support_bands.above", "Monthly bill above"),
        msg("term.price.support_bands.above.help", "Where the band starts; 0 for the first."),
        Unit.MONEY,
    ),
    "price.support_bands.percent": Label(
        msg("term.price.support_bands.percent", "Support rate"),
        msg("term.price.support_bands.percent.help", "Charged on this band of the bill."),
        Unit.PERCENT,
    ),
    "price.setup_fee": Label(
        msg("term.price.setup_fee", "Set-up fee"),
        msg("term.price.setup_fee.help", "Paid once, at the start."),
        Unit.MONEY,
    ),
    "price.paid_trial": Label(
        msg("term.price.paid_trial", "Paid trial"),
        msg("term.price.paid_trial.help", "What a trial before the contract costs."),
        Unit.MONEY,
    ),
    "price.free_spare_nodes": Label(
        msg("term.price.free_spare_nodes", "Free spare nodes"),
        msg("term.price.free_spare_nodes.help", "Held for the buyer at no charge."),
        Unit.NODES,
    ),
    "prepayment": Label(
        msg("term.prepayment", "Prepayment"),
        msg("term.prepayment.help", "What the buyer pays in advance, and how it is protected."),
    ),
    "prepayment.percent": Label(
        msg("term.prepayment.percent", "Prepayment, as a share"),
        msg(
            "term.prepayment.percent.help",
            "Of the whole contract; 0 if there is none. Give this or a sum, not both.",
        ),
        Unit.PERCENT,
    ),
    "prepayment.amount": Label(
        msg("term.prepayment.amount", "Prepayment, as a sum"),
        msg("term.prepayment.amount.help", "Give this or a share, not both."),
        Unit.MONEY,
    ),
    "prepayment.due": Label(
        msg("term.prepayment.due", "Prepayment due on"),
        msg("term.prepayment.due.help", "The day by which it must be paid."),
    ),
    "prepayment.credited": Label(
        msg("term.prepayment.credited", "Prepayment is credited"),
        msg("term.prepayment.credited.help", "When it is set against the monthly bills."),
    ),
    "prepayment.refundable": Label(
        msg("term.prepayment.refundable", "Refundable"),
        msg(
            "term.prepayment.refundable.help",
            "Yes if the unused part is returned when the contract ends early.",
        ),
    ),
    "prepayment.security": Label(
        msg("term.prepayment.security", "Secured by"),
        msg("term.prepayment.security.help", "What protects the prepayment if the provider fails."),
    ),
    "prepayment.secured_percent": Label(
        msg("term.prepayment.secured_percent", "Share secured"),
        msg(
            "term.prepayment.secured_percent.help",
            "How much of the prepayment that security covers.",
        ),
        Unit.PERCENT,
    ),
}
