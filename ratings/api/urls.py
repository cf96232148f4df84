from rest_framework.routers import SimpleRouter

from ratings.api import answers, evidence, providers, results

router = SimpleRouter()
router.register("evidence", evidence.EvidenceViewSet)
router.register("uploads", evidence.UploadViewSet)
router.register("providers", providers.ProviderViewSet)
router.register("clusters", providers.ClusterViewSet)
router.register("ratings", providers.RatingViewSet)
router.register("test-results", results.TestResultViewSet, "test-result")
router.register("incidents", results.IncidentViewSet)
router.register("watched-windows", results.WatchedWindowViewSet, "watched-window")
router.register("methods", results.MethodViewSet, "method")
router.register("answers", answers.AnswerViewSet)
urlpatterns = router.urls
