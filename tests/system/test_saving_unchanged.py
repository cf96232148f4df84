"""Every form of the demo, opened and sent as it is, leaves the database as it was."""

from functools import partial

import pytest

from tests.system.slip_routes import BUTTONS, NEW_RECORD_FORMS, is_unlinked
from tests.system.slips_world import live_in_demo
from tests.system.walking import changes, route_of, routes, undone

pytestmark = pytest.mark.one_database


def test_every_form_saved_unchanged_leaves_the_database_as_it_was(
    demo, quick_pdfs, quick_assessments
):
    reached, faults, saved = set(), [], set()
    for browser, visited, forms in live_in_demo().walks():
        reached |= visited
        for form in forms:
            route = route_of(form.url)
            if route in BUTTONS or route.endswith("_delete"):
                continue
            with undone():
                response, changed = changes(partial(browser.post, form.url, form.values))
            # A form that lacks nothing must be taken, or it would pass here by failing.
            lacking = form.empty or route in NEW_RECORD_FORMS or route.endswith("_add")
            if changed or response.status_code not in ((200, 302) if lacking else (302,)):
                faults.append(f"{route} {form.url} {response.status_code} {sorted(changed)}")
            if response.status_code == 302:
                saved.add(route)
    assert not faults, "\n".join(faults)
    assert saved >= {"bid-edit", "tender-edit", "admin:ratings_evidence_correct_details"}
    missed = {name for name, path, _ in routes() if not is_unlinked(name, path)} - reached
    assert not missed, f"Link to these, or list them in slip_routes.py: {sorted(missed)}"
