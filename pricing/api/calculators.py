"""The calculators and their preset workloads. They store nothing."""

from dataclasses import dataclass
from functools import cache, partial
from typing import Any

from django.db.models import F
from django.utils import timezone
from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from clustervet import schema
from clustervet.api.lists import Ordering
from clustervet.api.resources import ListView
from clustervet.api.shapes import SmallJsonParser, as_json, shape
from pricing.costing.assumptions import PresetJob, shipped_assumptions
from pricing.costing.calculator import GoodputInputs, GoodputResult, calculate_goodput
from pricing.costing.offers import CostInputs, CostResult, calculate_cost, load_cost_inputs
from pricing.services.indices import current_points
from pricing.services.rates import rates_as_of


@dataclass(frozen=True)
class Workload:
    name: str
    jobs: tuple[PresetJob, ...]


class WorkloadList(ListView):
    """The mixes that `need.workload` can name.

    A job takes `size_percent` of the need's GPUs, at most `most_gpus`, in whole 8-GPU nodes.
    """

    serializer_class = shape(Workload)
    filter_backends = [Ordering]
    orderings = {"name": F("name")}

    def get_queryset(self) -> Any:
        return [Workload(*preset) for preset in shipped_assumptions().workloads.items()]


class GoodputCalculator(APIView):
    """What failures add to the cost of one job, as `clustervet goodput --json` prints it."""

    parser_classes = [SmallJsonParser]
    calculates = True

    @extend_schema(
        operation_id="calculate_goodput",
        request=shape(GoodputInputs),
        responses={200: shape(GoodputResult)},
    )
    def post(self, request: Request) -> Response:
        return Response(as_json(calculate_goodput(schema.load(GoodputInputs, _body(request)))))


class CostCalculator(APIView):
    """Offers for one need, compared as `clustervet cost --json` prints them.

    No list may have over 12 entries. Stored exchange rates serve for pairs that are left out.
    """

    parser_classes = [SmallJsonParser]
    calculates = True

    @extend_schema(
        operation_id="calculate_cost",
        request=shape(CostInputs),
        responses={200: shape(CostResult)},
    )
    def post(self, request: Request) -> Response:
        inputs, today = load_cost_inputs(_body(request)), timezone.now().date()
        as_of = inputs.as_of or today
        prices = cache(partial(current_points, as_of=as_of, invented=inputs.invented))
        result = calculate_cost(inputs, today=today, rates=rates_as_of(as_of), prices=prices)
        return Response(as_json(result))


def _body(request: Request) -> object:
    # With no body at all, the data is an empty form.
    return {} if request.stream is None else request.data
