"""A job's storage, replayed on three nodes."""

import json
from pathlib import Path

from job_support import written
from replay_support import tree

SRUN = "srun --mpi=pmix -N3"


def test_each_node_replays_its_ranks(cluster):
    cluster.run(f"{SRUN} -n6 weft record -o r.weft -- cases-openmpi mixed; mkdir target")
    replay = f"{SRUN} -n3 weft replay r.weft --format json --storage"
    result = json.loads(cluster.run(f"{replay} target --keep").stdout)
    files = {name: size for name, size in tree(".").items() if name in written()}
    assert len(files) == 9
    assert tree(Path("target", result["kept"], "mnt/work")).items() >= files.items()
    assert "all ranks must share /dev/shm" in cluster.run(f"{replay} /dev/shm", status=2).stderr
