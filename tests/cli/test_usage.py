import pytest
from interface import COMMANDS
from support import PROJECT, WEFT, run, weft


@pytest.mark.parametrize("command", COMMANDS)
def test_each_command_has_help_with_an_example_and_refuses_unknown_options(command):
    assert f"example: weft {command}" in weft(command, "--help").stdout
    assert "unknown option --nonsense" in weft(command, "--nonsense", status=2).stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["frobnicate"], 'unknown command "frobnicate"'),
        (
            ["record", "--buffers", "all", "--", "true"],
            'takes auto, synced, scan or none, not "all"',
        ),
        (["info", "r.weft", "--format", "csv"], 'takes text or json, not "csv"'),
        (["dump", "chairs", "r.weft"], 'there is no table "chairs"'),
        (["dump", "frames"], "missing FILE"),
        (["replay", "r.weft", "--timeout", "soon"], "a positive number of seconds"),
        (["replay", "r.weft", "--device", "0", "--emulate"], "not both"),
    ],
)
def test_a_mistake_is_named(arguments, message):
    assert message in weft(*arguments, status=2).stderr


def test_results_that_cannot_be_written_are_an_error():
    result = run("sh", "-c", f"{WEFT} --help >/dev/full", status=2)
    assert "No space left on device" in result.stderr


def test_the_check_on_includes_catches_one_that_points_up(tmp_path):
    (tmp_path / "store").mkdir()
    (tmp_path / "store/a.c").write_text('#include "base/b.h"\n#include "accel/c.h"\n')
    result = run(PROJECT / "tools/check-includes.sh", tmp_path, status=1)
    assert result.stdout == 'src/store/a.c:2:#include "accel/c.h" points up or sideways\n'
