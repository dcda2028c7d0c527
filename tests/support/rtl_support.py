"""Wires the Verilog of rtl/elements.v as `weft sim` has mapped a kernel.

usage: rtl_support.py KERNEL COUNT   writes k.dot, its data, and fabric.v, for the benchmarks."""

import sys
from pathlib import Path

import numpy as np
from fabric_support import nodes, simulate
from storage_support import table
from support import TESTS

ELEMENTS = TESTS / "fabric/rtl/elements.v"
TYPES = {"input", "output", "index", "carry", "init"}

# A line is: name, operation (with an array or a first value), operands. "!x" is a false side, and
# "x/3" has a FIFO of that depth.
KERNELS = {
    "vadd": "a input; b input; sum add a b; c output sum",
    "fir": """x input; x1 carry:0 x; x2 carry:0 x1; x3 carry:0 x2;
        p0 mul x 3; p1 mul x1 5; p2 mul x2 7; p3 mul x3 11;
        s0 add p0 p1; s1 add p2 p3; sum add s0 s1; y output sum""",
    "running": "x input; i index; w mul x i; before carry:7 sum; sum add before w; y output sum",
    "counted": """x input; i carry:5 next; next add i 3; w mul x i; before carry:1 power;
        power mul before w; late xor power x/9; y output late/1""",
    "either": """x input; odd and x 1; way branch odd x; thrice mul way 3; less sub !way 1;
        both merge odd thrice less; y output both""",
    "gather": "x input; at and x 15; got load:t at; mixed xor got x; y output mixed",
    "histogram": """x input; at and x 15; old load:t at done; new add old 1; put store:t at new;
        done carry:0 put""",
}


def parse(kernel):
    lines = [line.split() for line in KERNELS[kernel].split(";")]
    return {
        name: (*operation.partition(":")[::2], operands) for name, operation, *operands in lines
    }


def dot_of(parts):
    lines = []
    for name, (operation, detail, operands) in parts.items():
        more = f", {'value' if operation in TYPES else 'array'}={detail}" if detail else ""
        lines.append(f"{name} [{'type' if operation in TYPES else 'opcode'}={operation}{more}]")
        for number, source in enumerate(operands):
            source, _, depth = source.partition("/")
            if source.isdigit():
                lines.append(f"k{name}{number} [type=const, value={source}]")
                source = f"k{name}{number}"
            when = ", when=false" if source[0] == "!" else ""
            when += f", depth={depth}" if depth else ""
            lines.append(f"{source.lstrip('!')} -> {name} [operand={number}{when}]")
    return "digraph {\n" + "\n".join(lines) + "\n}\n"


def joined(channels, signal, otherwise):
    """The highest port first, as Verilog has it. `otherwise` gives what a port with none has."""
    words = [
        otherwise(port) if channel is None else f"c{channel}_{signal}"
        for port, channel in enumerate(channels)
    ]
    return "{" + ", ".join(reversed(words)) + "}"


def unit_of(row, parts, inputs, outputs, count):
    operation, detail, operands = parts[row["name"]]
    name, ins = row["name"], [inputs.get(port) for port in range(3)]
    outs = [outputs.get(port) for port in range(2)]
    is_port = row["depth"] is not None
    constants = [word if word.isdigit() else 0 for word in operands] + [0] * 3
    parameters = {
        "OP": f'"{operation}"',
        "ROUTED": sum(1 << port for port in inputs),
        "DROPPED": sum(1 << port for port in range(2) if port not in outputs),
        "LATENCY": row["latency"],
        "DEPTH": 1 + (row["depth"] if is_port else row["latency"]),
    }
    parameters |= {"OUTSTANDING": row["depth"]} if is_port else {}
    parameters |= {"LIMIT": count} if operation in ("input", "index", "carry") else {}
    parameters |= {"FIRST": detail} if operation in ("carry", "init") else {}
    for port, source in enumerate(operands):
        if port not in inputs and not source.isdigit():
            parameters |= {"FED": 1 << port, "FIRST": parts[source][1], "LIMIT": count}
    memory = f"{detail or name}_memory[{name}_address]" if is_port else None
    return f"""
  wire [31:0] {name}_address, {name}_stored;
  wire {name}_writes, {name}_busy;
  wire [4:0] {name}_spare;
  wire [63:0] {name}_dropped;
  unit #({", ".join(f".{key}({value})" for key, value in parameters.items())}) u_{name}(clk, rst,
    {joined(ins, "valid", lambda _: "1'b0")},
    {joined(ins, "ready", lambda i: f"{name}_spare[{i}]")},
    {joined(ins, "data", lambda i: f"32'd{constants[i]}")},
    {joined(outs, "valid", lambda i: f"{name}_spare[{3 + i}]")},
    {joined(outs, "ready", lambda _: "1'b1")},
    {joined(outs, "data", lambda i: f"{name}_dropped[{32 * i}+:32]")},
    {name}_address, {memory or "32'd0"}, {name}_writes, {name}_stored, {name}_busy);
  {f"always @(posedge clk) if ({name}_writes) {memory} <= {name}_stored;" if is_port else ""}"""


def crossing_of(channel, ways):
    number, outs = channel["channel"], [way["channel"] for way in ways]
    return f"""
  crossing #({len(ways)}, {ways[0]["capacity"]}) x{number}(clk, rst,
    c{number}_valid, c{number}_ready, c{number}_data,
    {", ".join(joined(outs, signal, None) for signal in ("valid", "ready", "data"))});"""


def verilog_of(parts, memories, count):
    """It ends in the first cycle in which nothing moves and nothing is under way."""
    elements, channels = nodes(), table("channels")
    text = []
    for name, values in memories.items():
        np.savetxt(f"{name}.hex", values, "%x")
        text.append(f"  reg [31:0] {name}_memory[0:{len(values) - 1}];")
        text.append(f'  initial $readmemh("{name}.hex", {name}_memory);')
    names = [f"c{row['channel']}" for row in channels]
    text += [f"  wire {c}_valid, {c}_ready; wire [31:0] {c}_data;" for c in names]
    for name, element in elements.items():
        inputs = [row for row in channels if row["to"] == element["node"]]
        outputs = [row for row in channels if row["from"] == element["node"]]
        if name in parts:
            ins = {row["to_port"]: row["channel"] for row in inputs}
            outs = {row["from_port"]: row["channel"] for row in outputs}
            text.append(unit_of(element, parts, ins, outs, count))
            continue
        for row in inputs:
            ways = [way for way in outputs if way["feeder"] in (None, row["channel"])]
            text.append(crossing_of(row, ways))
    moves = [f"{name}_busy" for name in parts if name in elements] + [
        f"{c}_valid && {c}_ready" for c in names
    ]
    body = "\n".join(text)
    return f"""`timescale 1ns/1ps
module fabric;
  reg clk = 0, rst = 1, is_over = 0;
  always #5 clk = !clk;
{body}
  initial if ($test$plusargs("trace")) begin $dumpfile("fabric.vcd"); $dumpvars(0, fabric); end
  always @(posedge clk) begin
    rst <= 0;
    is_over <= !rst && !({" || ".join(moves)});
  end
  always @(negedge clk) if (is_over) $finish;
endmodule
"""


def simulate_and_wire(kernel, count, *options, settings=None, status=0):
    parts, random = parse(kernel), np.random.default_rng(1)
    inputs = {
        name: random.integers(0, 1000, count) for name, part in parts.items() if part[0] == "input"
    }
    inputs |= {part[1]: np.arange(16) for part in parts.values() if part[0] == "load"}
    outputs = {name: np.zeros(count, int) for name, part in parts.items() if part[0] == "output"}
    simulate(dot_of(parts), *options, settings=settings, status=status, **inputs)
    Path("fabric.v").write_text(verilog_of(parts, inputs | outputs, count))


if __name__ == "__main__":
    simulate_and_wire(sys.argv[1], int(sys.argv[2]))
