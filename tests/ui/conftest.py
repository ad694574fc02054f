import re
import uuid

import pytest
from playwright.sync_api import expect

from tests.ui.stage import Teacher, chromium, running_ui

expect.set_options(timeout=60_000)  # the first load may compile the kernels


@pytest.fixture(scope="session")
def model():
    return f"<b>{uuid.uuid4().hex[:12]}"


@pytest.fixture(scope="session")
def ui(redis_url, model):
    """One server for many tests, each of which gives it a new model to follow."""
    with running_ui(redis_url, "--model", model) as process:
        yield process


@pytest.fixture
def stage(ui, redis_url, model):
    """`stage(events, **settings)` replaces the model, and returns its teacher once the server has it."""
    teachers = []

    def stage(events, **given):
        teachers.append(teacher := Teacher(redis_url, model, **given))
        ui.wait_for(lambda overview: not overview["figures"] or not overview["figures"]["classes"])
        teacher.teach(events)
        ui.wait_for_labels(teacher.totals["labels"])
        return teacher

    yield stage
    for teacher in teachers:
        teacher.writer.close()


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def page(browser):
    """Fails the test if a script throws, or breaks the content security policy."""
    faults = []
    page = browser.new_page(viewport={"width": 1280, "height": 800})
    page.on("pageerror", lambda error: faults.append(error))
    page.on("console", lambda line: "Failed to load resource" in line.text or faults.append(line.text))
    yield page
    page.close()
    # A test may take the server or the model away between two of the page's requests.
    assert not [fault for fault in faults if not re.search("Failed to fetch|^Refusal: .* has no model", str(fault))]
