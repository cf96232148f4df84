from typing import Any

from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.reverse import reverse
from rest_framework.routers import SimpleRouter

from clustervet.jobs.models import Job
from clustervet.resources import ScopedViewSet


class JobSerializer(serializers.ModelSerializer[Job]):
    result = serializers.SerializerMethodField()

    class Meta:
        model = Job
        fields = [
            "id", "title", "status", "progress_percent", "attempts", "error", "result",
            "created_at", "started_at", "finished_at",
        ]  # fmt: skip

    def get_result(self, job: Job) -> dict[str, Any]:
        return {key: value for key, value in job.result.items() if key != "admin_url"}


def accepted(request: Request, job: Job) -> Response:
    location = reverse("job-detail", [job.pk], request=request)
    return Response(JobSerializer(job).data, 202, headers={"Location": location})


class JobViewSet(ScopedViewSet):
    """Background work. Poll a job until its status is `done` or `failed`."""

    queryset = Job.objects.all()
    serializer_class = JobSerializer
    filterset_fields = ["status"]
    search_fields = ["title"]


router = SimpleRouter()
router.register("jobs", JobViewSet)
urlpatterns = router.urls
