"""The device model, driven by the logs of examples/gem5 that were kept from gem5 24.0.0.1, and by
gem5 itself where GEM5 names a binary. `--bus-log` makes those logs again."""

import gzip
import json
import os
import struct
from pathlib import Path

import numpy as np
import pytest
from fabric_support import EXAMPLES, LOOM, kernel_summary, nodes, simulate
from storage_support import table
from support import BUILD, PROGRAMS, PROJECT, TESTS, needs_shared, run, weft

EXAMPLE = PROJECT / "examples/gem5"
NUMBERS = np.arange(64)


def kept_log(memory):
    return gzip.decompress((TESTS / f"api/bus_logs/{memory}.log.gz").read_bytes()).decode()


def play(log, settings="", **more):
    Path("bus.log").write_text(log)
    result = run(PROGRAMS / "bus_player", "bus.log", settings, **more)
    result.totals = {name: int(n) for name, n in map(str.split, result.stdout.splitlines())}
    result.log = Path("played.log").read_text() if result.returncode == 0 else ""
    return result


def lines_of(log, kind):
    return [words for words in map(str.split, log.splitlines()) if words[1] == kind]


def simulate_alone():
    inputs = {"a": NUMBERS * NUMBERS, "b": 1000 - NUMBERS}
    simulate(EXAMPLES / "vadd.dot", settings={"stream.latency": 10}, path="alone.weft", **inputs)


@pytest.mark.parametrize("memory", ["fixed", "ddr4", "lpddr2"])
def test_the_device_does_as_it_did_under_gem5(memory):
    result = play(kept_log(memory))
    assert (result.log, result.stderr) == (kept_log(memory), "")
    sums = [
        struct.unpack("<i", bytes.fromhex(words[5]))[0] for words in lines_of(result.log, "store")
    ]
    assert sums == list(NUMBERS * NUMBERS + 1000 - NUMBERS)
    ticks = [int(words[0]) for words in lines_of(result.log, "clock")]
    [row] = table("invocations")
    assert (row["cycles"], row["first_tick"], row["last_tick"]) == (len(ticks), ticks[0], ticks[-1])
    assert all(event["tick"] == ticks[event["cycle"]] for event in table("cycles", "--node=a"))
    assert result.totals["stall_cycles_in"] == sum(node["stall_in"] for node in nodes().values())
    assert (result.totals["load_bytes"], result.totals["store_bytes"]) == (512, 256)
    weft("check", "r.weft")


def test_a_fixed_latency_gives_the_standalone_trace():
    play(kept_log("fixed"))
    simulate_alone()
    assert "the cycles are the same" in weft("diff", "alone.weft", "r.weft").stdout
    assert table("channels") == table("channels", path="alone.weft")


def test_slower_memory_shows_as_input_stalls():
    stalls = [
        play(kept_log(memory)).totals["stall_cycles_in"] for memory in ("fixed", "ddr4", "lpddr2")
    ]
    assert stalls[0] < stalls[1] < stalls[2]
    assert kernel_summary()["bottleneck"]["cause"] == "memory"


def keys_of(value):
    if isinstance(value, list):
        return keys_of(value[0])
    return {key: keys_of(item) for key, item in value.items()} if isinstance(value, dict) else None


def stat_of(path):
    return dict(line.split(": ") for line in Path(path).read_text().splitlines())


@needs_shared
def test_loom_s_gem5_statistics():
    log = play(kept_log("ddr4")).log
    weft("convert", "r.weft", "-o", "x.gem5.trace")
    stat, document = stat_of("x.gem5.stat"), json.loads(Path("x.accel.stat.json").read_text())
    assert list(stat) == list(stat_of(LOOM / "gem5/vecadd_mem.gem5.stat"))
    ours = keys_of(document)
    theirs = keys_of(json.loads((LOOM / "gem5/vecadd_mem.accel.stat.json").read_text()))
    ours["modules"]["counters"] = theirs["modules"]["counters"]
    assert ours == theirs

    [asked, *loads], answers = lines_of(log, "load"), lines_of(log, "answer")
    assert int(stat["config_dma_elapsed_ticks"]) == int(answers[0][0]) - int(asked[0])
    assert int(stat["total_cycles"]) == len(lines_of(log, "clock"))
    assert int(stat["need_mem_issue_cycles"]) == len({w[0] for w in loads + lines_of(log, "store")})
    assert [(r["load_bytes"], r["store_bytes"]) for r in document["memory_regions"]] == [
        (256, 0),
        (256, 0),
        (0, 256),
    ]
    assert nodes("x.gem5.trace")["a"]["stall_in"] == nodes()["a"]["stall_in"]


def status_after(log):
    result = play(log + "999999999 read 0 4 0\n")
    return int(lines_of(result.log, "read")[-1][4], 16), result.stderr


@pytest.mark.parametrize(
    ("change", "complaint"),
    [
        (lambda log: "0 write 4 4 1\n", "started with no image loaded"),
        (lambda log: "0 write 4 4 4\n", "an image has from 1 byte to 16 MiB"),
        (
            lambda log: log[: log.index("interrupt 1")].replace(" 77656674", " 00000000") + "\n",
            "cannot load the image",
        ),
        (
            lambda log: (
                log.replace("write 128 8 40", "write 128 8 10").rpartition("interrupt 1")[0] + "\n"
            ),
            "more results than its buffer's 16 elements",
        ),
    ],
)
def test_a_program_s_mistake_sets_the_error_bit(change, complaint):
    status, messages = status_after(change(kept_log("fixed")))
    assert status == 4 and complaint in messages


def test_a_reset_or_an_exit_ends_the_trace():
    start = "".join(kept_log("ddr4").splitlines(keepends=True)[:200])
    assert status_after(start)[0] == 1
    assert table("invocations")[0]["ending"] == "stopped"
    assert status_after(start + "999999999 write 4 4 2\n")[0] == 0
    weft("check", "r.weft")


def test_stray_answers_and_registers_change_nothing():
    lines = kept_log("fixed").splitlines(keepends=True)
    stray = [
        "answer 2000000000000 00000000",
        "answer 2ffff00000001",
        "answer 7 00",
        "write fff 8 ff",
    ]
    play("".join(lines[:150] + [f"0 {line}\n" for line in stray] + lines[150:]))
    simulate_alone()
    weft("diff", "alone.weft", "r.weft")


def test_bad_settings_are_refused():
    assert "speed" in play("", "memory.speed=3", status=1).stderr


@pytest.mark.skipif("GEM5" not in os.environ, reason="GEM5 is not set")
def test_under_gem5_itself():
    run(EXAMPLE / "build.sh", env={"PATH": f"{BUILD}/bin:{os.environ['PATH']}"})
    stalls = {}
    for name in "--memory=fixed", "--memory=ddr4", "--memory=lpddr2", "--cache":
        run(
            os.environ["GEM5"],
            "--listener-mode=off",
            "-d",
            f"out{name}",
            EXAMPLE / "system.py",
            "program",
            name,
        )
        lines = Path(f"out{name}/stats.txt").read_text().splitlines()
        [total] = [line.split()[1] for line in lines if "fabric.stall_cycles_in" in line]
        stalls[name] = sum(node["stall_in"] for node in nodes(f"out{name}/fabric.weft").values())
        assert stalls[name] == int(total)
    assert (
        stalls["--memory=fixed"]
        < stalls["--cache"]
        < stalls["--memory=ddr4"]
        < stalls["--memory=lpddr2"]
    )
    simulate_alone()
    weft("diff", "alone.weft", "out--memory=fixed/fabric.weft")
