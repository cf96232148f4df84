from django.http import HttpRequest, JsonResponse
from django.urls import get_resolver
from django.views.decorators.http import require_safe
from drf_spectacular.utils import extend_schema
from rest_framework.decorators import api_view
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.reverse import reverse


@require_safe
def healthz(request: HttpRequest) -> JsonResponse:
    return JsonResponse({"status": "ok"})


@extend_schema(exclude=True)
@api_view(["GET"])
def api_root(request: Request) -> Response:
    """The address of each resource, by the last step of its path."""
    names = (name for name in get_resolver().reverse_dict if isinstance(name, str))
    urls = sorted(reverse(name, request=request) for name in names if name.endswith("-list"))
    return Response({url.rstrip("/").rpartition("/")[2]: url for url in urls})
