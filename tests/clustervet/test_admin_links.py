from clustervet.accounts.models import User
from clustervet.jobs.models import Job


def test_a_colleague_is_named_as_text_with_no_link_to_a_forbidden_page(analyst_client):
    colleague = User.objects.create_user("<b>R&D</b>", role="analyst")
    job = Job.objects.create(task="ratings.rescore_all", title="Rescore", requested_by=colleague)
    page = analyst_client.get(f"/admin/clustervet/job/{job.pk}/change/").text
    assert "&lt;b&gt;R&amp;D&lt;/b&gt;" in page
    assert "<b>R" not in page
    assert "/admin/clustervet/user/" not in page
