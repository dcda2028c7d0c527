import collections
import itertools
import os
import signal
import sys

import pytest
from support import BUILD, SHARED, TESTS, THINNING, XRT, run, skip_if_out_of_reach

sys.path.insert(0, str(BUILD / "lib/weft/python"))


@pytest.fixture(autouse=True)
def scratch_folder(tmp_path, tmp_path_factory, monkeypatch):
    """Each test runs in an empty folder, with a spool of its own."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("WEFT_SPOOL", str(tmp_path_factory.mktemp("spool")))


@pytest.fixture(scope="session")
def reference(tmp_path_factory):
    """The shared reference device and workload, built against the XRT that is already unpacked."""
    skip_if_out_of_reach([XRT])
    folder = tmp_path_factory.mktemp("reference")
    (folder / "root").symlink_to(XRT.resolve())
    run(SHARED / "xrt/reference/setup.sh", folder)
    return folder


def pytest_collection_modifyitems(items):
    """The builds that repeat the plain one's tests take a share of each test's cases."""
    seen = collections.defaultdict(itertools.count)
    items[:] = [item for item in items if next(seen[item.function]) % THINNING == 0]


def pytest_configure():
    # nohup and a shell's background jobs ignore these, and so would every program under test.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    for number in signal.SIGHUP, signal.SIGQUIT:
        signal.signal(number, signal.SIG_DFL)
    for name in [name for name in os.environ if name.startswith("WEFT_") and name != "WEFT_BUILD"]:
        del os.environ[name]
    # A sanitized library is preloaded before the sanitizer's runtime, also into plain programs.
    os.environ["ASAN_OPTIONS"] = "verify_asan_link_order=0"
    # Its symbolizer would open files through the probe, amid a report. addr2line reads the offsets.
    os.environ["TSAN_OPTIONS"] = (
        f"symbolize=0:atexit_sleep_ms=0:suppressions={TESTS}/sanitizers/races.supp"
    )
    os.environ["LSAN_OPTIONS"] = f"suppressions={TESTS}/sanitizers/leaks.supp:print_suppressions=0"
