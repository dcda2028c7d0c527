import os

import pytest
from launch.cluster.slurm_cluster import FREEZER, Cluster, needs_freezer


@pytest.fixture
def cluster(request, tmp_path_factory, monkeypatch):
    """A new one for each test, which then runs in a folder that its machines share."""
    site = getattr(request, "param", "lenient")
    if os.geteuid() != 0:
        pytest.skip("the cluster needs root")
    if needs_freezer(site) and not (FREEZER / "cgroup.procs").exists():
        pytest.skip("this kernel has no freezer of cgroups version 1")
    cluster = Cluster(tmp_path_factory.mktemp("cluster"), site)
    work = cluster.folder / "work"
    work.mkdir()
    work.chmod(0o777)
    monkeypatch.chdir(work)
    monkeypatch.setenv("FOLDER_AS_RECORDED", "/mnt/work")
    try:
        cluster.start()
        yield cluster
    finally:
        cluster.stop()
