from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.reverse import reverse
from rest_framework.routers import SimpleRouter

from clustervet.accounts.signed_in import user_of
from clustervet.api.resources import ScopedViewSet
from clustervet.errors import ClashError
from clustervet.i18n.messages import msg
from clustervet.jobs import services
from clustervet.jobs.models import Job


class JobSerializer(serializers.ModelSerializer[Job]):
    result = serializers.SerializerMethodField()

    class Meta:
        model = Job
        fields = [
            "id", "title", "status", "progress_step", "progress_percent", "attempts", "error",
            "result", "created_at", "started_at", "finished_at",
        ]  # fmt: skip

    def get_result(self, job: Job) -> dict[str, Any]:
        return {key: value for key, value in job.result.items() if key != "admin_url"}


def accepted(request: Request, job: Job) -> Response:
    location = reverse("job-detail", [job.pk], request=request)
    return Response(JobSerializer(job).data, 202, headers={"Location": location})


class JobViewSet(ScopedViewSet):
    """Background work. Poll a job until its status is `done` or `failed`."""

    queryset = Job.unscoped.all()
    serializer_class = JobSerializer
    filterset_fields = ["status"]
    search_fields = ["title"]

    @extend_schema(request=None, responses={202: JobSerializer})
    @action(detail=True, methods=["post"])
    def retry(self, request: Request, pk: str) -> Response:
        """Queue a failed job again, under the same id."""
        job = self.get_object()
        if not services.retry(job, user=user_of(request)):
            cause = msg("api.job_not_failed", "Only a job that has failed can be retried.")
            raise ClashError(cause)
        job.refresh_from_db()
        return accepted(request, job)


router = SimpleRouter()
router.register("jobs", JobViewSet)
urlpatterns = router.urls
