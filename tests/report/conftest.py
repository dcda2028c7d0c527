import pytest
from report_support import Browser
from support import SANITIZED


@pytest.fixture(scope="session")
def browsers():
    if SANITIZED:
        pytest.skip("the page is the same in both builds")
    started = {}
    yield lambda program: started.get(program) or started.setdefault(program, Browser(program))
    for browser in started.values():
        browser.close()


@pytest.fixture
def browser(browsers):
    browser = browsers("chromium")
    browser.call("setViewportSize", {"width": 1280, "height": 800})
    return browser


@pytest.fixture(params=["chromium", "firefox-esr"])
def each_browser(browsers, browser, request):
    """For the main paths."""
    return browsers(request.param)
