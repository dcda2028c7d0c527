"""Makes designs from rtl/parts.v with one planted cause, or none, and tries the diagnosis on them.

The oracle is a second simulation, with whatever weft blames mended as it advises. The testbench
counts the cycles of both.

usage: design_support.py FIRST_SEED COUNT   prints so many trials as JSON, for the benchmarks."""

import json
import random
import re
import sys
from dataclasses import asdict, dataclass, field
from pathlib import Path

from fabric_support import nodes, summary
from support import TESTS, run

PARTS = TESTS / "fabric/rtl/parts.v"
TOKENS = 480
PERIOD = 10
# A block is mended by going back to its defaults for these.
BRAKES = ("EVERY", "PERCENT", "CYCLES", "THINK", "TAKE", "ROOM")
READ_BUS = {"ar": {"addr": 16, "len": 8}, "r": {"data": 32, "last": 1}}
WRITE_BUS = {"aw": {"addr": 16, "len": 8}, "w": {"data": 32, "last": 1}, "b": {}}


@dataclass
class Stream:
    name: str
    count: int
    width: int = 32
    clock: str = "clk"

    def wires(self):
        return [f"{self.name}_{signal}" for signal in ("valid", "ready", "data")]


@dataclass
class Block:
    name: str
    module: str
    wires: list
    parameters: dict


@dataclass
class Design:
    choose: random.Random
    blocks: list = field(default_factory=list)
    declarations: list = field(default_factory=list)
    ends: list = field(default_factory=list)
    suspects: list = field(default_factory=list)  # (block, its tokens, its clock)
    slow_period: int = PERIOD
    planted: str | None = None

    def stream(self, count, width=32, clock="clk"):
        made = Stream(f"c{len(self.declarations)}", count, width, clock)
        valid, ready, data = made.wires()
        self.declarations.append(f"wire {valid}, {ready}; wire [{width - 1}:0] {data};")
        return made

    def add(self, module, streams, more=(), clocks=None, **parameters):
        wires = [*(clocks or [streams[0].clock]), "rst"]
        wires += [wire for stream in streams for wire in stream.wires()] + list(more)
        parameters |= {"W": streams[0].width} if streams else {}
        block = Block(f"{module}{len(self.blocks)}", module, wires, parameters)
        self.blocks.append(block)
        if module in ("source", "sink", "unit", "iterative", "fifo"):
            self.suspects.append((block, streams[0].count, streams[0].clock))
        return block

    def end(self):
        self.ends.append(f"done{len(self.ends)}")
        self.declarations.append(f"wire {self.ends[-1]};")
        return self.ends[-1]

    def source(self, count=TOKENS, **more):
        out = self.stream(count, **more)
        self.add("source", [out], N=count, SEED=self.choose.randrange(999))
        return out

    def sink(self, stream):
        coy, seed = int(self.choose.random() < 0.25), self.choose.randrange(999)
        self.add("sink", [stream], [self.end()], N=stream.count, SEED=seed, COY=coy)

    def through(self, module, stream, **parameters):
        out = self.stream(stream.count, stream.width, stream.clock)
        self.add(module, [stream, out], **parameters)
        return out

    def stages(self, stream, least=0, most=2):
        for _ in range(self.choose.randint(least, most)):
            module, parameters = self.choose.choice(
                [
                    ("fifo", {"DEPTH": self.choose.choice([2, 2, 4, 16, 1024])}),
                    ("unit", {"LATENCY": self.choose.randint(1, 5)}),
                    ("iterative", {}),
                ]
            )
            stream = self.through(module, stream, **parameters)
        return stream

    def brake(self, block, interval):
        if block.module == "fifo":
            block.parameters["DEPTH"] = 1
        elif block.module == "iterative":
            block.parameters["CYCLES"] = interval
        elif block.module != "unit" and self.choose.random() < 0.4:
            block.parameters["PERCENT"] = 100 // interval
        else:
            block.parameters["EVERY"] = interval

    def plant(self):
        """Slows one block to at least half the design's pace, and may slow another by less."""
        fitting = [one for one in self.suspects if one[0].module != "fifo" or one[1] == TOKENS]
        block, count, _ = self.choose.choice(fitting)
        factor = 2 if block.module == "fifo" else self.choose.randint(2, 6)
        self.brake(block, factor * TOKENS // count)
        self.planted = block.name
        others = [one[0] for one in fitting if one[0] is not block and one[1] == TOKENS]
        if factor >= 4 and others and self.choose.random() < 0.5:
            self.brake(self.choose.choice(others), 2)

    def verilog(self):
        lines = list(self.declarations)
        for block in self.blocks:
            values = ", ".join(f".{key}({value})" for key, value in block.parameters.items())
            values = f"#({values})" if values else ""
            lines.append(f"{block.module} {values} {block.name}({', '.join(block.wires)});")
        body = "\n  ".join(lines)
        return f"""`timescale 1ns/1ps
module tb;
  reg clk = 0, slow_clk = 0, rst = 1;
  integer cycles = 0;
  always #{PERIOD / 2} clk = !clk;
  initial #1 forever #{self.slow_period / 2} slow_clk = !slow_clk;
  {body}
  always @(posedge clk) cycles <= cycles + !rst;
  initial begin
    if ($test$plusargs("trace")) begin $dumpfile("tb.vcd"); $dumpvars(2, tb); end
    #102 rst = 0;
    wait ({" && ".join(self.ends)}) $display("%0d", cycles);
    #{120 * PERIOD} $finish;
  end
endmodule
"""

    def simulate(self, *options):
        Path("tb.v").write_text(self.verilog())
        run("iverilog", "-g2012", "-s", "tb", "-o", "tb", "tb.v", PARTS)
        return int(re.findall(r"(?m)(\d+)$", run("vvp", "-n", "tb", *options).stdout)[-1])


def pipeline(design, is_healthy):
    design.sink(design.stages(design.source(), 1, 5))
    if not is_healthy:
        design.plant()


def fork_and_join(design, is_healthy):
    stream, latency = design.stages(design.source()), design.choose.randint(6, 14)
    short, long, out = (design.stream(TOKENS) for _ in range(3))
    design.add("splitter", [stream, short, long])
    long = design.through("unit", long, LATENCY=latency)
    short = design.through("fifo", short, DEPTH=latency + 2)
    buffer, _, _ = design.suspects.pop()
    design.add("joiner", [*design.choose.sample([short, long], 2), out])
    design.sink(design.stages(out))
    if not is_healthy and design.choose.random() < 0.5:
        buffer.parameters["DEPTH"] = design.choose.randint(2, latency // 2)
        design.planted = buffer.name
    elif not is_healthy:
        design.plant()


def fork_to_two_sinks(design, is_healthy):
    ways = [design.stream(TOKENS) for _ in range(2)]
    design.add("splitter", [design.stages(design.source()), *ways])
    for way in ways:
        design.sink(design.stages(way))
    if not is_healthy:
        design.plant()


def arbitration(design, is_healthy):
    ways = [design.stages(design.source(TOKENS // 2), 0, 1) for _ in range(2)]
    out = design.stream(TOKENS)
    design.add("arbiter", [*ways, out], FAIR=design.choose.randint(0, 1))
    design.sink(design.stages(out))
    if not is_healthy:
        design.plant()


def resized(design, stream, ratio, is_narrower):
    count = stream.count * ratio if is_narrower else stream.count // ratio
    out = design.stream(count, stream.count * stream.width // count, stream.clock)
    design.add("narrower" if is_narrower else "widener", [stream, out], RATIO=ratio)
    return out


def width_changes(design, is_healthy):
    ratio, narrows = design.choose.choice([2, 4]), design.choose.random() < 0.5
    stream = design.stages(design.source(TOKENS // ratio if narrows else TOKENS), 0, 1)
    for _ in range(design.choose.randint(1, 2)):
        stream, narrows = design.stages(resized(design, stream, ratio, narrows), 0, 1), not narrows
    design.sink(stream)
    if not is_healthy:
        design.plant()


def two_clocks(design, is_healthy):
    """Unless the clock is to blame, the slow side is wide enough to keep up."""
    design.slow_period = design.choose.choice([16, 22, 26, 34])
    is_clock = not is_healthy and design.choose.random() < 0.5
    stream = design.stages(design.source(), 0, 1)
    stream = stream if is_clock else resized(design, stream, 4, False)
    out = design.stream(stream.count, stream.width, "slow_clk")
    design.add("crossing", [stream, out], clocks=["clk", "slow_clk"])
    design.sink(design.stages(out, 0, 1))
    if is_clock:
        design.planted = "slow_clk"
    elif not is_healthy:
        design.plant()


def axi(design, is_healthy):
    choose = design.choose
    reads, beats = choose.random() < 0.6, choose.choice([1, 1, 4, 8])
    wires = []
    for channel, fields in (READ_BUS if reads else WRITE_BUS).items():
        for name, width in ({"valid": 1, "ready": 1} | fields).items():
            wires.append(f"axi_{channel}{name}")
            design.declarations.append(f"wire [{width - 1}:0] {wires[-1]};")
    master = design.add("reader" if reads else "writer", [], [*wires, design.end()], ["clk"])
    memory = design.add("read_memory" if reads else "write_memory", [], wires, ["clk"])
    master.parameters = {"N": TOKENS // beats, "BEATS": beats}
    memory.parameters = {"LATENCY": choose.randint(1, 6)}
    factor, latency = choose.randint(2, 5), choose.randint(6, 9) * (beats + 1)
    # The block to blame, and what is changed in the master and in the memory.
    causes = [
        (memory, {}, {"EVERY": factor}),
        (memory, {"OPEN": 8}, {"EVERY": factor, "LATENCY": 2}),
        (master, {"OPEN": choose.randint(2, 3)}, {"LATENCY": latency}),
        (memory, {"OPEN": 1}, {"LATENCY": latency}),
        (master, {"TAKE" if reads else "EVERY": factor}, {}),
    ]
    if reads:
        causes += [
            (master, {"OPEN": 1, "THINK": latency}, {"LATENCY": 2}),
            (master, {"EVERY": factor * beats}, {"LATENCY": 3 * factor * beats}),
            (memory, {}, {"ROOM": 1, "LATENCY": latency}),
        ]
    if not is_healthy:
        blamed, of_master, of_memory = choose.choice(causes)
        master.parameters |= of_master
        memory.parameters |= of_memory
        design.planted = blamed.name


FAMILIES = [pipeline, fork_and_join, fork_to_two_sinks, arbitration, width_changes, two_clocks, axi]


def mend(design, bottleneck):
    """Does as weft advises, and gives the name of what that changed."""
    if bottleneck["cause"] == "clock":
        design.slow_period = PERIOD
        return re.search(r"Speed up tb\.(\w+)", bottleneck["advice"])[1]
    block = next((one for one in design.blocks if f"tb.{one.name}" == bottleneck["node"]), None)
    if not block:
        return None
    if allowed := re.match(r"Allow it (\d+) outstanding", bottleneck["advice"]):
        block.parameters["OPEN"] = int(allowed[1])
    elif block.module == "fifo":
        block.parameters["DEPTH"] = nodes("tb.vcd")[bottleneck["node"]]["needed_depth"]
    else:
        brakes = (*BRAKES, "LATENCY") if block.module.endswith("memory") else BRAKES
        block.parameters = {k: v for k, v in block.parameters.items() if k not in brakes}
    return block.name


@dataclass
class Trial:
    seed: int
    family: str
    planted: str | None
    findings: list
    text: str
    blamed: str | None = None
    predicted: int = 0
    saved: int = 0
    is_blame_right: bool = False
    is_prediction_right: bool = False


def trial(seed):
    """Works in the current folder. One design in five is healthy."""
    design, family = Design(random.Random(seed)), FAMILIES[seed % len(FAMILIES)]
    family(design, seed % 5 == 0)
    before = design.simulate("+trace")
    found = summary("tb.vcd")
    bottleneck = found["fabric"]["kernels"][0]["bottleneck"]
    findings = [finding["id"] for finding in found["findings"]]
    result = Trial(seed, family.__name__, design.planted, findings, bottleneck["text"])
    if design.planted and findings == ["bottleneck"]:
        result.blamed, result.predicted = mend(design, bottleneck), bottleneck["lost_cycles"]
        result.saved = before - design.simulate()
    result.is_blame_right = result.blamed == design.planted if design.planted else not findings
    result.is_prediction_right = abs(result.saved - result.predicted) <= 0.1 * result.predicted
    return result


if __name__ == "__main__":
    first, count = map(int, sys.argv[1:])
    print(json.dumps([asdict(trial(seed)) for seed in range(first, first + count)]))
