"""How often the diagnosis of a generated design is right, by a second simulation of it mended."""

import json

from measure import PROJECT, measure, print_table, scratch_folder

DESIGNS = 500
FIRST_SEED = 700_000  # far from those that the tests use

with scratch_folder():
    script = PROJECT / "tests/support/design_support.py"
    trials = json.loads(
        measure(["/usr/bin/python3", "-B", script, FIRST_SEED, DESIGNS], keeps_output=True).output
    )
    rows = [["", "Healthy", "With no finding", "With a cause", "Blamed rightly", "Within 10%"]]
    for family in [*dict.fromkeys(trial["family"] for trial in trials), "all"]:
        chosen = [trial for trial in trials if family in (trial["family"], "all")]
        healthy = [trial for trial in chosen if not trial["planted"]]
        planted = [trial for trial in chosen if trial["planted"]]
        counts = [
            len(healthy),
            sum(trial["is_blame_right"] for trial in healthy),
            len(planted),
            sum(trial["is_blame_right"] for trial in planted),
            sum(trial["is_blame_right"] and trial["is_prediction_right"] for trial in planted),
        ]
        rows.append([family.replace("_", " "), *map(str, counts)])
    print_table(f"{DESIGNS} generated designs", rows)
