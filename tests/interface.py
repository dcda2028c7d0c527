"""What this build offers to scripts and programs. Run it to print the part that the docs show."""

import json
import re

from support import BUILD, PROJECT, TESTS, run, weft

KEPT = TESTS / "store/recordings/format-1-layers.weft"
COMMANDS = re.findall(r"^  (\w+) ", weft("--help").stdout, re.MULTILINE)
TABLES = re.search(r"dump:dump:\*\) words='(.*)'", weft("help", "--format", "bash").stdout)[
    1
].split()
RESULTS = {"info": [KEPT], "check": [KEPT], "replay": [KEPT], "diff": [KEPT, KEPT]}


def flags(name, text):
    rows = re.findall(r"^  (?:(-\w), |    )(--[\w-]+)", text, re.MULTILINE)
    return [f"command {name}", *(f"flag {name} {flag}" for row in rows for flag in row if flag)]


def fields(path, value):
    if isinstance(value, list):
        return [field for item in value for field in fields(f"{path}[]", item)]
    if isinstance(value, dict):
        return [field for key, item in value.items() for field in fields(f"{path}.{key}", item)]
    return [f"field {path}"]


def interface():
    items = [item for name in COMMANDS for item in flags(name, weft(name, "--help").stdout)]
    for path in sorted((BUILD / "lib/weft/drop-in").glob("*-*")):
        items += flags(path.name, run(path, "--help").stdout)
    for name in TABLES:
        heading = weft("dump", name, KEPT, "--format", "csv").stdout.partition("\n")[0]
        items += [f"column {name} {n} {column}" for n, column in enumerate(heading.split(","))]
    for name, operands in RESULTS.items():
        items += fields(name, json.loads(weft(name, *operands, "--format", "json").stdout))
    for path in sorted(BUILD.glob("lib/libweft*.so.1")):
        symbols = re.findall(r" T (weft_\S+)", run("nm", "-D", path).stdout)
        items += [f"symbol {path.name} {symbol}" for symbol in symbols]
    probe = run("nm", "-D", BUILD / "lib/weft/libweft-probe.so").stdout
    items += [f"symbol probe {symbol}" for symbol in re.findall(r" T (weft_mark\S+)", probe)]
    sources = "".join(path.read_text() for path in sorted(PROJECT.glob("src/**/*.[ch]")))
    items += [f"variable {name}" for name in sorted(re.findall(r'"(WEFT_[A-Z_]+)"', sources))]
    return list(dict.fromkeys(items))


def documented(items):
    """Help and the public headers show all flags and symbols. The rest must be in the docs."""
    pages = [PROJECT / "README.md", *(PROJECT / "docs").rglob("*.md")]
    text = "".join(page.read_text() for page in pages if page.name != "format.md")
    code = re.findall(r"```.*?```|`[^`]*`", text, re.DOTALL)
    code += [weft(name, "--help").stdout for name in COMMANDS]
    shown = set(re.findall(r"\w+", " ".join(code)))
    always = ("command", "flag", "symbol")
    return [i for i in items if i.startswith(always) or re.findall(r"\w+", i)[-1] in shown]


if __name__ == "__main__":
    print("\n".join(documented(interface())))
