"""XRT's own captures and tools. The devices' logs are the judge."""

import json
import shutil
from pathlib import Path

import pytest
from capture_support import (
    as_json,
    case_command,
    checksums,
    device_log,
    frames,
    info,
    needs_unpacked,
    on_reference,
    record,
    replay,
)
from report_support import report
from support import BUILD, IGNORING_LEAKS, SHARED, WEFT, XRT, needs_shared, run, weft

pytestmark = needs_unpacked
CAPTURES = SHARED / "xrt/captures"
DROP_IN = BUILD / "lib/weft/drop-in/xrt-replay"


def xrt_replay(folder):
    return [XRT / "run", "xrt-replay", "--replay", f"{folder}/replay.json", "--dir", folder]


def log_of(*command):
    """What the software device is asked to do."""
    Path("device.log").unlink(missing_ok=True)
    weft("emulate", "--", *command, env={"WEFT_DEVICE_LOG": "device.log"} | IGNORING_LEAKS)
    return device_log("device.log")


def capture(*case, flow="xclbin"):
    """Has XRT capture a case in ./capture, and gives the device's log."""
    Path("capture").mkdir()
    settings = ["Runtime.capture_frames=1000", "Runtime.capture_output_dir=capture"]
    return log_of("env", *settings, *case_command(*case, flow=flow)[2:])


def edit(change):
    document = json.loads(Path("capture/replay.json").read_text())
    change(document)
    Path("capture/replay.json").write_text(json.dumps(document, indent=2))


@needs_shared
@pytest.mark.parametrize("name", ["run", "list", "mt", "module", "elf", "elflist"])
def test_a_shared_capture_replays_as_in_xrt_replay(reference, name):
    env, folder = on_reference(reference), CAPTURES / name
    arrange = sorted if name == "mt" else list
    expected = arrange(checksums(run(*xrt_replay(folder), env=env)))
    assert len(expected) == (6 if name in ("mt", "list", "elflist") else 3)
    assert arrange(checksums(weft("replay", folder, env=env))) == expected
    assert arrange(checksums(run(DROP_IN, *xrt_replay(folder)[2:], env=env))) == expected

    weft("convert", folder / "replay.json", "-o", "r.weft")
    weft("convert", "r.weft", "--to", "xrt", "-o", "again")
    assert arrange(checksums(run(*xrt_replay("again"), env=env))) == expected


@needs_shared
@pytest.mark.parametrize(
    "mode", ["run", "list", "elf", "elflist", "module", "swap", "scalar", "xwait"]
)
def test_an_export_runs_in_xrt_replay_as_the_program_did(reference, mode):
    env, output = on_reference(reference), Path("r.weft").resolve()
    original = weft("record", "-o", output, "--", "./workload", mode, 12, env=env, cwd=reference)
    weft("convert", output, "--to", "xrt", "-o", "out")
    assert checksums(run(*xrt_replay("out"), env=env)) == checksums(original) != []


@pytest.mark.parametrize(
    ("flow", "case"),
    [
        ("xclbin", case)
        for case in [
            "rebinding",
            "changing_scalar",
            "stays_on_device",
            "by_address",
            "write_and_read_calls",
            "no_sync",
            "every_wait",
            "implied_wait",
            "configured",
        ]
    ]
    + [("module", "list"), ("elf", "list"), ("elf", "every_elf_source")],
)
def test_an_export_on_the_software_device(flow, case):
    record(case, flow=flow)
    result = weft("convert", "r.weft", "-o", "replay.json")
    assert "may differ" not in result.stderr
    assert log_of(*xrt_replay(".")) == device_log("recorded.log")
    assert log_of(WEFT, "replay", "replay.json") == device_log("recorded.log")


@pytest.mark.parametrize(
    ("flow", "program", "case", "loss"),
    [
        ("xclbin", "capture_cases", "threads", "the threads"),
        ("xclbin", "capture_cases", "changing_list", "the empty runlists"),
        ("xclbin", "capture_cases", "failing_calls", "xrt-replay stops at one that fails"),
        ("elf", "device_cases", "scratchpad", "scratchpads"),
    ],
)
def test_an_export_names_what_it_cannot_express(flow, program, case, loss):
    record(case, flow=flow, program=program)
    assert loss in weft("convert", "r.weft", "--to", "xrt", "-o", "out").stderr
    assert Path("out").stat().st_mode & 0o077 == 0


@pytest.mark.parametrize("seed", range(8))
def test_the_export_of_a_random_program_is_right_or_says_that_it_is_not(seed):
    record("run", seed, 1, 40, program="random_program")
    result = weft("convert", "r.weft", "--to", "xrt", "-o", "out")
    replayed, recorded = log_of(*xrt_replay("out")), device_log("recorded.log")
    assert len(replayed) == len(recorded)
    assert replayed == recorded or "may differ" in result.stderr


def test_a_failed_export_leaves_nothing():
    record("no_frames")
    assert "has no frames" in weft("convert", "r.weft", "--to", "xrt", "-o", "out", status=2).stderr
    assert not Path("out").exists()


@pytest.mark.parametrize(
    ("flow", "case"), [("xclbin", "plain"), ("elf", "list"), ("module", "list")]
)
def test_xrt_replay_is_recorded_and_replayed(flow, case):
    original = capture(case, flow=flow)
    assert log_of(WEFT, "record", "-o", "r.weft", "--", *xrt_replay("capture")) == original
    replay()
    assert device_log("replayed.log") == original


def test_every_command_reads_a_capture():
    original = capture("list")
    summary = info("capture")["accelerator"]
    assert (summary["frames"], summary["runs"], summary["in_flight_ns"]) == (3, 6, None)
    assert "holds no times" in weft("info", "capture/replay.json").stdout
    assert {(row["start_ns"], row["duration_ns"]) for row in frames("capture")} == {(None, None)}
    assert replay(path="capture")["result"] == "unverified"
    assert device_log("replayed.log") == original
    replay("--frames", 2, path="capture")
    assert device_log("replayed.log")[-2:] == original[-2:]

    inputs = [
        row for row in as_json("dump", "buffers", "capture") if row["run"] == row["argument"] == 0
    ]
    assert [f"a={row['hash']}" for row in inputs] == [line.split()[1] for line in original[::2]]
    weft("extract", "capture", "--xclbin", "-o", "x")
    assert Path("x").read_bytes() == Path("k.xclbin").read_bytes()
    weft("extract", "capture", "--frame", 1, "--arg", 0, "-o", "a")
    assert Path("a").read_bytes()[4:8] == (2).to_bytes(4, "little")
    assert report("capture")["frames"]["count"] == 6
    weft("check", "capture")
    weft("diff", "capture", "capture/replay.json")


def test_what_a_capture_does_not_hold_is_unknown_rather_than_zero():
    capture("plain")
    summary = info("capture")
    assert summary["time"]["whole_ns"] is None
    for key in ["uploads", "downloads", "copies", "unchanged_uploads"]:
        assert set(summary["accelerator"][key].values()) == {None}
    for rows in as_json("dump", "transfers", "capture"), report("capture")["buffers"]["rows"]:
        assert {row[key] for row in rows for key in row if "load" in key} == {None}


def test_the_drop_in_has_the_flags_and_the_report():
    original = capture("plain")
    flags = ["--replay", "elsewhere.json", "-d", "capture", "--iter", 2]
    shutil.copy("capture/replay.json", "elsewhere.json")
    assert log_of(DROP_IN, *flags, "--report", "report.json") == 2 * original
    ours = json.loads(Path("report.json").read_text())
    theirs = json.loads(
        weft("emulate", "--", *xrt_replay("capture"), "--report", env=IGNORING_LEAKS).stdout
    )
    for key in ["cpu", "system"]:
        assert ours.pop(key).keys() == theirs.pop(key).keys()
    assert ours == theirs | {"iterations": 2}
    assert "absent.json" in run(DROP_IN, "--replay", "absent.json", status=1).stderr


def test_a_capture_as_an_editor_saves_it():
    original = capture("plain")
    edit(lambda document: document["execution"].update(iterations=2, note='"[{\\'))
    text = Path("capture/replay.json").read_text().replace("\n", "\r\n")
    Path("capture/My Capture.JSON").write_text(f"\ufeff\r\n{text}\r\n\r\n")
    replay(path="capture/My Capture.JSON")
    assert device_log("replayed.log") == 2 * original


def first_filling(document):
    return document["execution"]["frames"][0]["runs"][0]["arguments"][0]


FAULTS = {
    'file "absent.bin": No such file': lambda d: first_filling(d).update(fnm="absent.bin"),
    'file "../secret" lies outside': lambda d: first_filling(d).update(fnm="../secret"),
    'file "link" lies outside': lambda d: first_filling(d).update(fnm="link"),
    'secret" lies outside': lambda d: first_filling(d).update(fnm=str(Path("secret").resolve())),
    '"." is not a regular file': lambda d: first_filling(d).update(fnm="."),
    "has 4096 bytes, and its buffer has 8": lambda d: [
        b.update(size=8) for b in d["resources"]["buffers"]
    ],
    'needs a "size"': lambda d: d["resources"]["buffers"][0].update(size=-1),
    'no bo is named "x"': lambda d: first_filling(d).update(bo="x"),
    'no run is named "x"': lambda d: d["execution"]["frames"][1]["runs"][0].update(run="x"),
    'no kernel is named "x"': lambda d: d["resources"]["runs"][0].update(kernel="x"),
    'no hwctx is named "x"': lambda d: d["resources"]["kernels"][0].update(hwctx="x"),
    'waits for "x"': lambda d: d["execution"]["frames"][1].update(waits=["x"]),
    'a second frame is named "frame_0"': lambda d: d["execution"]["frames"][1].update(
        name="frame_0"
    ),
    "it has no runs": lambda d: d["execution"]["frames"][1].update(runs=[]),
    "is not a whole xclbin": lambda d: d["resources"]["hwctxs"][0].update(xclbin="replay.json"),
    'no list of "frames"': lambda d: d["execution"].pop("frames"),
    "its version is 2.0": lambda d: d.update(version="2.0"),
}


def test_a_bad_capture_is_refused_by_name():
    capture("plain")
    Path("secret").write_bytes(bytes(4096))
    Path("capture/link").symlink_to("../secret")
    good = Path("capture/replay.json").read_text()
    for message, change in FAULTS.items():
        Path("capture/replay.json").write_text(good)
        edit(change)
        result = weft("info", "capture", status=2)
        assert "capture/replay.json: " in result.stderr and message in result.stderr

    lines = good.splitlines()
    line = next(number for number, text in enumerate(lines, 1) if '"frame_1"' in text)
    for text in [good.replace('"frame_1"', "frame_1", 1), "\n".join(lines[:line])]:
        Path("capture/replay.json").write_text(text)
        assert f"line {line}: it is not JSON" in weft("info", "capture", status=2).stderr
    Path("capture/replay.json").write_text('{"a":' * 10000)
    assert "nests deeper than the limit" in weft("info", "capture", status=2).stderr
