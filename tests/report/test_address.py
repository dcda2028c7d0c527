"""All that the user chose is in the address, and all can be chosen by keyboard."""

from urllib.parse import parse_qsl

import capture_support
import pytest
from capture_support import frames
from fabric_support import simulate
from kernel_support import VADD
from report_support import card
from storage_support import record
from support import weft

SCREEN = """[e.innerText, ...[...e.querySelectorAll('input, select')].map(c => c.value + c.checked),
    ...[...e.querySelectorAll('[data-span], [data-state], .selected, [aria-pressed], svg[role]')]
    .map(c => c.outerHTML.slice(0, c.outerHTML.indexOf('>')).split(' ').sort().join())]"""
CYCLE = ".transport input[type=number]"


def assert_comes_back(browser):
    """By a copied link, which is also what a reload opens, and by Back."""
    route = browser.route()
    screen = browser.each("main", SCREEN)
    browser.show("Overview")
    browser.back()
    assert browser.each("main", SCREEN) == screen
    browser.open(route=route)
    browser.settle()
    assert browser.each("main", SCREEN) == screen
    return dict(parse_qsl(route))


def record_shell():
    record("sh", "-c", "for n in $(seq 40); do seq $n >part$n; cat part$n >copy; done")


def test_storage(each_browser):
    browser = each_browser
    record_shell()
    browser.open_report("r.weft", route="view=storage")
    browser.click("[aria-label=Module] button:text-is('STDIO')")
    browser.click("[aria-label=Direction] button:text-is('Written')")
    browser.click("summary:has-text('counters that add up')")
    browser.fill(f"{card('Files')} input", "part")
    browser.click(f"{card('Files')} th button:text-is('Written')")
    browser.click(f"{card('Files')} button:text-is('Next')")
    browser.click(f"{card('Files')} tr:nth-child(3) a")
    browser.click(".theme")
    route = assert_comes_back(browser)
    assert (route["files.search"], route["files.sort"], route["files.page"]) == (
        "part",
        "-Written",
        "2",
    )
    assert route["file"].endswith("/part23")
    assert browser.each("html", "e.dataset.theme") == ["dark"]


def test_the_timeline(each_browser):
    browser = each_browser
    record_shell()
    browser.open_report("r.weft", route="view=timeline")
    browser.fill("input[type=search]", "part17")
    for key in ["Enter", "n", "n", "n", "-", "ArrowRight"]:
        browser.press(key)
    assert "part17" in browser.text(card("Selection"))
    assert {"search", "from", "to", "mark"} <= set(assert_comes_back(browser))


def test_playback(each_browser):
    browser = each_browser
    simulate(VADD, a=range(50), b=range(50))
    browser.open_report("r.weft", route="view=fabric")
    for key in ["Shift+ArrowRight", "ArrowRight", "+"]:
        browser.press(key)
    for control in ["text=Mapping", ".events summary", "[aria-label='Zoom in on the Array']"]:
        browser.click(control)
    browser.click("svg[aria-label=Kernel] [data-node=result]")
    route = assert_comes_back(browser)
    assert (route["cycle"], route["speed"], route["node"]) == ("11", "10", "result")


def test_back_from_a_frames_cycles_shows_that_frame(each_browser):
    browser = each_browser
    capture_support.record("at_scale", 20, 1, 1)
    weft("replay", "r.weft", "--cycles", "-o", "c.weft")
    browser.open_report("c.weft", route="view=timeline&frame=3")
    browser.fill("input[type=search]", "vadd")
    for key in ["Enter", *"n" * 14]:
        browser.press(key)
    browser.follow("Frame 17", "cycles")
    assert browser.figures("vadd")["Cycles"] == frames("c.weft")[17]["cycles"]
    browser.back()
    assert browser.each("section[aria-label^='Frame ']", "e.ariaLabel") == ["Frame 17"]


def test_back_returns_to_where_the_page_was_scrolled(browser):
    record_shell()
    browser.open_report("r.weft", route="view=storage")
    browser.call("evaluate", f"document.querySelector('{card('Used by')}').scrollIntoView()")
    [before] = browser.each("html", "scrollY")
    browser.click(f"{card('Used by')} a")
    assert browser.each("html", "scrollY") == [0] != [before]
    browser.back()
    browser.call("waitForFunction", f"scrollY === {before}")


def test_the_keys_work_whatever_was_clicked_last(each_browser):
    browser = each_browser
    simulate(VADD, a=range(500), b=range(500))
    browser.open_report("r.weft", route="view=fabric&speed=1")
    controls = [
        ".theme",
        "text=Mapping",
        "th button",
        ".events summary",
        CYCLE,
        "[aria-label=Position]",
    ]
    for control in [*controls, ".transport button:text-is('Reset')", "nav a[aria-current]"]:
        browser.click(control)
        before = int(browser.call("inputValue", CYCLE))
        browser.press("ArrowRight")
        assert int(browser.call("inputValue", CYCLE)) == before + 1, control
        browser.click(control)
        for label in ["Pause", "Play"]:
            browser.press(" ")
            assert browser.text(".transport .primary") == label, control


def tab_to(browser, label):
    for _ in range(200):
        browser.call("keyboard.press", "Tab")
        if "".join(browser.each(":focus", "e.textContent")).startswith(label):
            return
    pytest.fail(f"Tab does not reach {label}")


def test_a_control_that_was_reached_with_tab_keeps_its_own_keys(browser):
    simulate(VADD, a=range(9), b=range(9))
    browser.open_report("r.weft", route="view=fabric")
    tab_to(browser, "Step")
    browser.press(" ")
    assert (browser.call("inputValue", CYCLE), browser.text(".transport .primary")) == ("1", "Play")


def test_the_keyboard_leads_from_a_mark_to_its_file_and_its_process(browser):
    record_shell()
    browser.open_report("r.weft", route="view=timeline&search=cat /copy")
    browser.press("n")
    for label in ["Go to the file", "cat ("]:
        tab_to(browser, label)
        browser.press("Enter")
    assert browser.text("h2").startswith("cat (")


@pytest.mark.parametrize(
    "routes",
    [
        ["nothing", "storage&file=/nothing", "storage&module=NOTHING", "storage&finding=nothing"],
        [
            "processes&job=777",
            "processes&rank=777",
            "processes&rank=0&pid=777",
            "code&site=nothing",
        ],
        [
            "timeline&frame=777",
            "accelerator&frame=777",
            "accelerator&buffer=777",
            "accelerator&kernel=nothing",
        ],
        ["fabric&invocation=777", "fabric&node=nothing", "fabric&bus=nothing"],
    ],
    ids=lambda routes: routes[0],
)
def test_a_link_to_something_absent_says_so(browser, routes):
    capture_support.record("each_read")
    weft("replay", "r.weft", "--cycles", "-o", "c.weft")
    browser.open_report("c.weft")
    for route in routes:
        browser.open(route=f"view={route}")
        assert route.split("=")[-1] in browser.text(card("Not in this page")), route
