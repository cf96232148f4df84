from dataclasses import dataclass

from clustervet.messages import Message, msg


@dataclass(frozen=True)
class Label:
    label: Message
    help: Message
    #: None for text, dates, choices and groups.
    unit: Message | None = None


class Unit:
    PERCENT = msg("term.unit.percent", "%")
    MONEY = msg("term.unit.money", "price currency")
    ACCOUNTS = msg("term.unit.accounts", "accounts currency")
    GPUS = msg("term.unit.gpus", "GPUs")
    NODES = msg("term.unit.nodes", "nodes")
    GBIT = msg("term.unit.gbit", "Gbit/s")
    MW = msg("term.unit.mw", "MW")
    MINUTES = msg("term.unit.minutes", "minutes")
    HOURS = msg("term.unit.hours", "hours")
    DAYS = msg("term.unit.days", "days")
    MONTHS = msg("term.unit.months", "months")
