"""Runs the commands that the guides show, and holds them to the output that is shown."""

import os
import re
import shutil
from pathlib import Path

import pytest
from job_support import SETTINGS
from support import BUILD, PROJECT, SANITIZED, needs_debian, run

DOCS = PROJECT / "docs"
# `make test-notebook` runs the guide to a site.
GUIDES = [
    *sorted(set(DOCS.glob("guides/*.md")) - {DOCS / "guides/site.md"}),
    DOCS / "migrating.md",
    DOCS / "replay.md",
    DOCS / "scripting.md",
]
PAGES = [*PROJECT.glob("*.md"), *DOCS.rglob("*.md")]
END = "=== status "
# What differs from run to run: times and their shares, thread ids, and what else a shell opens.
VARYING = (
    r"recorded .*, ratio [\d.]+|[\d.]+ [mun]?s, \d+%|\d+(?= +unfinished)|\d+ calls on \d+ files?"
)


def steps_of(page):
    for block in re.findall(r"```console\n(.*?)```", page.read_text(), re.DOTALL):
        for step in re.split(r"^\$ ", block, flags=re.MULTILINE)[1:]:
            command, *shown = step.splitlines()
            yield command, [line for line in shown if line != "..."]


def steady(text):
    return re.sub(" +", " ", re.sub(VARYING, "_", text))


@needs_debian
@pytest.mark.skipif(SANITIZED, reason="they run other people's programs")
@pytest.mark.parametrize("page", GUIDES, ids=lambda page: page.stem)
def test_a_guide_works_as_it_is_written(page):
    shutil.copytree(PROJECT / "examples", "examples")
    steps = list(steps_of(page))
    script = "exec 2>&1\n" + "".join(f"{command}\necho {END}$?\n" for command, _ in steps)
    env = {"PATH": f"{BUILD}/bin:{BUILD}/examples:/usr/bin:{os.environ['PATH']}"}
    env |= SETTINGS | {"PKG_CONFIG_PATH": BUILD / "lib/pkgconfig"}
    results = re.findall(
        rf"(.*?){END}(\d+)\n", run("bash", "-c", script, env=env).stdout, re.DOTALL
    )
    for (command, shown), (output, status) in zip(steps, results, strict=True):
        may_say_no = shown and re.match("weft (diff|replay|sim)", command)
        assert status == "0" or (status == "1" and may_say_no), (command, output)
        for line in shown:
            assert steady(line).strip().removesuffix("...") in steady(output), (command, output)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(PROJECT)))
def test_every_link_leads_somewhere(page):
    for name, anchor in re.findall(r"\]\(([^)#:]*)(?:#([^)]*))?\)", page.read_text()):
        target = Path(page.parent, name) if name else page
        assert target.exists(), name
        headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE) if anchor else [""]
        assert anchor in [
            re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in headings
        ]
