"""Writes waveforms from the value of each signal in each cycle."""

from pathlib import Path

from storage_support import table

VALID, READY = "0111011100", "1100110110"  # with 3 transfers, 3 stalls and 3 cycles starved
COUNTS = (3, 3, 3)


def counts_of(valid, ready):
    pairs = list(zip(valid, ready, strict=True))
    return tuple(pairs.count(pair) for pair in [("1", "1"), ("1", "0"), ("0", "1")])


def id_for(number):
    return chr(33 + number % 94) + (id_for(number // 94) if number >= 94 else "")


def vcd_text(signals, clock="tb.clk"):
    """A signal is a text of one digit a cycle, a list of (width, values...), or "=OTHER" to share
    that one's id. A number among the values is written in as few digits as it needs."""
    cycles = max(len(row) - isinstance(row, list) for row in signals.values() if row[0] != "=")
    signals = ({clock: ""} if clock else {}) | signals
    ids = {name: id_for(number) for number, name in enumerate(signals)}
    lines, scope = ["$timescale 1ns $end"], []
    for name, row in signals.items():
        *path, leaf = name.split(".")
        while scope != path[: len(scope)]:
            lines.append("$upscope $end")
            scope.pop()
        for part in path[len(scope) :]:
            kind = "interface" if part.endswith("bus") else "module"
            lines.append(f"$scope {kind} {part} $end")
            scope.append(part)
        source = row[1:] if row[:1] == "=" else name
        width = signals[source][0] if isinstance(signals[source], list) else 1
        size = f" [{width - 1}:0]" if width > 1 else ""
        lines.append(f"$var wire {width} {ids[source]} {leaf}{size} $end")
    lines += ["$upscope $end"] * len(scope) + ["$enddefinitions $end"]
    for cycle in range(cycles + 1):
        lines.append(f"#{10 * cycle}")
        for name, row in signals.items():
            if isinstance(row, list) and cycle < len(row) - 1:
                value = row[cycle + 1]
                lines.append(f"b{value if isinstance(value, str) else f'{value:b}'} {ids[name]}")
            elif isinstance(row, str) and row[:1] != "=" and cycle < len(row):
                lines.append(row[cycle] + ids[name])
        lines += [f"1{ids[clock]}", f"#{10 * cycle + 5}", f"0{ids[clock]}"] if clock else []
    return "\n".join(lines) + "\n"


def write_vcd(signals, path="w.vcd", **more):
    Path(path).write_text(vcd_text(signals, **more))
    return path


def channel_counts(*options, path="w.vcd", **more):
    rows = table("channels", *options, path=path, **more)
    return {row["name"]: (row["transfers"], row["stalled"], row["starved"]) for row in rows}


def connections(*options, path="w.vcd"):
    names = {row["node"]: row["name"] for row in table("nodes", *options, path=path)}
    rows = table("channels", *options, path=path)
    return {row["name"]: (names.get(row["from"]), names.get(row["to"])) for row in rows}


def token_values(*options, path="w.vcd"):
    return [int(row["value"], 16) for row in table("tokens", *options, path=path)]
