"""Real Slurm on a head and three nodes, each made of namespaces of its own. It needs root.

A node has its own name, processes, clock, /tmp and /dev/shm. The machines share only one folder, as
/mnt, and a bridge that leads nowhere else.
"""

import os
import shutil
import signal
import subprocess
from pathlib import Path

from process_support import wait_until
from support import BUILD, PROGRAMS, PROJECT, run

NODES = ["n1", "n2", "n3"]
ADDRESSES = {"head": "10.99.0.9"} | {name: f"10.99.0.{name[1]}" for name in NODES}
FREEZER = Path("/sys/fs/cgroup/freezer")
AS_USER = ["setpriv", "--reuid=nobody", "--regid=nogroup", "--clear-groups"]
ENVIRONMENT = {
    "PATH": "/opt/weft/bin:/mnt/programs:/usr/sbin:/usr/bin:/sbin:/bin",
    "HOME": "/tmp",
    "USER": "nobody",
    "OMPI_MCA_mpi_yield_when_idle": "1",
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_btl": "self,tcp",
    "OMPI_MCA_hwloc_base_binding_policy": "none",
    "MPIR_CVAR_CH4_NETMOD": "ofi",
    "FI_PROVIDER": "tcp",
}
SETTINGS = """ClusterName=test
SlurmctldHost=head
SlurmUser=root
StateSaveLocation=/run/state
SlurmdSpoolDir=/run/state
SlurmctldLogFile=/mnt/head.log
SlurmdLogFile=/mnt/%n.log
SlurmdParameters=config_overrides
SchedulerParameters=batch_sched_delay=0,sched_interval=1,requeue_delay=1
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
TaskPlugin=task/none
AuthInfo=cred_expire=5
KillWait=3
NodeName=n[1-3] CPUs=4
PartitionName=all Nodes=ALL Default=YES
"""
# The strict site is the hardest on a recorder: nothing escapes a job's end, not even its /dev/shm.
SITES = {
    "strict": "ProctrackType=proctrack/cgroup\nJobContainerType=job_container/tmpfs\n"
    "PrologFlags=Contain\n",
    "lenient": "ProctrackType=proctrack/linuxproc\n",
    "with epilog": "ProctrackType=proctrack/cgroup\nEpilog=/opt/weft/epilog.sh\n",
}


class Machine:
    def __init__(self, name, folder, freezer):
        self.name, self.freezer = name, freezer
        days = 86400 * int(ADDRESSES[name][-1])
        spaces = f"--mount --uts --ipc --net --pid --mount-proc --time --monotonic={days}".split()
        # The first process of a machine has to collect its orphans, as bash does.
        init = ["bash", "-c", "while :; do sleep 1000; done"]
        self.process = subprocess.Popen(
            ["unshare", *spaces, "--fork", "--kill-child", *init], stderr=subprocess.DEVNULL
        )
        children = Path(f"/proc/{self.process.pid}/task/{self.process.pid}/children")
        self.pid = int(wait_until(children.read_text))
        wait_until(lambda: Path(f"/proc/{self.pid}/comm").read_text() == "bash\n")
        self.shell(f"""for p in mpich notebook; do mount --bind {BUILD}/$p {folder}/$p; done
            mount --rbind {folder} /mnt
            for place in /run /tmp /dev/shm /opt; do mount -t tmpfs none $place; done
            mount -t sysfs none /sys
            mount --bind /mnt/etc /etc/slurm; mount --bind /mnt/etc/hosts /etc/hosts
            ln -s /mnt/weft /opt/weft; mkdir /run/munge /run/state
            hostname {name}; ip link set lo up""")
        self.start_munged()

    def start_munged(self):
        """Restarts it as a service manager would, since it may die as it starts."""
        self.shell(f"""while :; do
                munged --foreground -f --key-file=/mnt/etc/key --seed-file=/run/munge/seed ||
                    echo "munged ended with $?"
                sleep 0.1
            done >/mnt/{self.name}-munged.log 2>&1 </dev/null &
            until munge -n >/dev/null 2>&1; do sleep 0.01; done""")

    def command(self, *words):
        variables = [f"{name}={value}" for name, value in ENVIRONMENT.items()]
        return ["nsenter", "--all", "--target", self.pid, "env", "-i", *variables, *words]

    def shell(self, script):
        return run(*self.command("sh", "-ec", script))

    def ip(self, *words):
        run("nsenter", "--net", "--target", self.pid, "ip", *words)

    def start_slurmd(self):
        if not self.freezer:
            self.shell("slurmd")
            return
        # With a cgroup namespace, the node's part of the freezer looks like the whole.
        (self.freezer / self.name).mkdir()
        script = f"""mount -t tmpfs none /sys/fs/cgroup; mkdir {FREEZER}
            mount -t cgroup -o freezer none {FREEZER}; slurmd"""
        joining = f'echo $$ >{self.freezer / self.name}/cgroup.procs; exec "$@"'
        words = self.command("unshare", "--cgroup", "sh", "-ec", script)
        run("sh", "-ec", joining, "sh", *words)

    def switch_off(self):
        if self.process.poll() is None:
            os.kill(self.pid, signal.SIGKILL)
            self.process.wait()


class Cluster:
    def __init__(self, folder, site):
        self.folder, self.site, self.machines = folder, site, {}
        self.freezer = (
            FREEZER / f"weft-{os.getpid()}-{folder.name}" if needs_freezer(site) else None
        )

    def install(self):
        etc = self.folder / "etc"
        etc.mkdir()
        hosts = {"localhost": "127.0.0.1"} | ADDRESSES
        (etc / "hosts").write_text("".join(f"{at} {name}\n" for name, at in hosts.items()))
        (etc / "slurm.conf").write_text(SETTINGS + SITES[self.site])
        (etc / "cgroup.conf").write_text("CgroupPlugin=cgroup/v1\n")
        (etc / "job_container.conf").write_text("AutoBasePath=true\nBasePath=/run/jobs\n")
        (etc / "key").write_bytes(os.urandom(64))
        (etc / "key").chmod(0o600)
        for part in "bin", "lib/weft":
            shutil.copytree(BUILD / part, self.folder / "weft" / part, symlinks=True)
        shutil.copy(BUILD / "lib/libweft.so.1", self.folder / "weft/lib")
        shutil.copy(PROJECT / "examples/site/epilog.sh", self.folder / "weft")
        for name in "programs", "mpich", "notebook":
            (self.folder / name).mkdir()
        for pattern in "launch/cases-*", "jobs/libdisguise.so", "steady_writer":
            for program in PROGRAMS.glob(pattern):
                shutil.copy(program, self.folder / "programs")
        self.folder.chmod(0o755)

    def start(self):
        self.install()
        if self.freezer:
            self.freezer.mkdir()
        for name in ADDRESSES:
            self.machines[name] = Machine(name, self.folder, self.freezer)
        head = self.machines["head"]
        head.ip("link", "add", "eth0", "type", "bridge")
        for name in NODES:
            peer = ["peer", "name", "eth0", "netns", self.machines[name].pid]
            head.ip("link", "add", f"to-{name}", "up", "master", "eth0", "type", "veth", *peer)
        for name, machine in self.machines.items():
            machine.ip("address", "add", f"{ADDRESSES[name]}/24", "dev", "eth0")
            machine.ip("link", "set", "eth0", "up")
        head.shell("slurmctld")
        for name in NODES:
            self.machines[name].start_slurmd()
        wait_until(lambda: head.shell("sinfo -h -o %D:%t").stdout == "3:idle\n")

    def stop(self):
        for machine in self.machines.values():
            machine.switch_off()
        if self.freezer and self.freezer.exists():
            groups = [Path(folder) for folder, _, _ in os.walk(self.freezer, topdown=False)]
            wait_until(lambda: not any((group / "tasks").read_text() for group in groups))
            for group in groups:
                group.rmdir()

    def run(self, script, **options):
        """Runs shell code on the head as an ordinary user, in the test's folder."""
        words = [*AS_USER, "sh", "-ec", f"cd /mnt/work; {script}"]
        return run(*self.machines["head"].command(*words), **options)

    def submit(self, script, options="-N3"):
        Path("job.sh").write_text(f"#!/bin/sh\n{script}\n")
        return self.run(f"sbatch --parsable {options} -o log-%j job.sh").stdout.strip()

    def wait_for(self, job):
        wait_until(lambda: not self.run(f"squeue -h -j {job}").stdout)
        return "".join(path.read_text() for path in sorted(Path().glob("log-*")))


def needs_freezer(site):
    return "cgroup" in SITES[site]
