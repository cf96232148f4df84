from typing import Any, ClassVar

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import get_resolver
from django.views.decorators.http import require_safe
from drf_spectacular.utils import extend_schema
from drf_spectacular.views import SpectacularAPIView
from rest_framework.decorators import api_view, permission_classes
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.reverse import reverse

from clustervet.api.access import CatalogueReader


@require_safe
def api_docs(request: HttpRequest) -> HttpResponse:
    return render(request, "api/docs.html")


class Schema(SpectacularAPIView):
    #: Anyone may ask, and working it out takes seconds.
    _generated: ClassVar[dict[str, Any]] = {}

    def _get_schema_response(self, request: Request) -> Response:
        if not self._generated:
            self._generated.update(self.generator_class().get_schema(request=None, public=True))
        return Response(self._generated)


@extend_schema(exclude=True)
@api_view(["GET"])
@permission_classes([CatalogueReader])
def api_root(request: Request) -> Response:
    """The address of each resource, by the last step of its path."""
    names = (name for name in get_resolver().reverse_dict if isinstance(name, str))
    urls = sorted(reverse(name, request=request) for name in names if name.endswith("-list"))
    return Response({url.rstrip("/").rpartition("/")[2]: url for url in urls})
