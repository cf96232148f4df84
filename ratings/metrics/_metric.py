from dataclasses import dataclass

from clustervet.messages import Message


@dataclass(frozen=True)
class Metric:
    title: Message
    #: Empty for a verdict, a text or a count.
    unit: str = ""
