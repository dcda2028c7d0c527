"""The survey, with its workers started as Slurm's jobs by dask-jobqueue."""

from pathlib import Path

from python_support import write_site

SETTINGS = """jobqueue:
  slurm: {cores: 1, processes: 1, memory: 1GB, interface: eth0, job-directives-skip: [--mem]}
"""


def test_a_survey_runs_on_the_nodes(cluster):
    write_site("logs", 60)
    Path("jobqueue.yaml").write_text(SETTINGS)
    result = cluster.run(
        "DASK_CONFIG=jobqueue.yaml PYTHONPATH=/opt/weft/lib/weft/python /mnt/notebook/bin/python "
        "-m weft.survey logs -o out --jobqueue slurm --workers 2"
    )
    assert "Read 60 new files, of which 0 are damaged" in result.stdout
    assert "out has 60 jobs" in result.stdout
    logs = "".join(path.read_text() for path in Path().glob("slurm-*.out"))
    assert "Start worker at:" in logs
    assert "tls://10.99.0.1:" in logs
