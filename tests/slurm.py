"""A real Slurm with the nodes n1 to n3, in network and process namespaces of its own."""

import os
import shutil
import subprocess
from pathlib import Path

from tests.harness import BIN, ROOT, User, children, wait_until

AVAILABLE = os.geteuid() == 0 and all(map(shutil.which, ("slurmctld", "slurmd", "munged", "ip")))

CONFIGURATION = """ClusterName=lab
SlurmctldHost=localhost(127.0.0.1)
AuthInfo=socket={folder}/munge.sock
StateSaveLocation={folder}/state
SlurmctldPidFile={folder}/slurmctld.pid
SlurmctldLogFile={folder}/slurmctld.log
SlurmdSpoolDir={folder}/%n
SlurmdPidFile={folder}/%n.pid
SlurmdLogFile={folder}/%n.log
SlurmdParameters=config_overrides
# This loses track of a process that leaves its parent, as cgroups would not.
ProctrackType=proctrack/linuxproc
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=sched_interval=1,batch_sched_delay=0,sched_min_interval=0
Prolog={folder}/prolog
Epilog={folder}/epilog
PrologFlags=Alloc
GresTypes=gpu
NodeName=n1 NodeHostname=localhost NodeAddr=127.0.0.1 CPUs=4 Port=16801 Gres=gpu:2 Features=new
NodeName=n2 NodeHostname=localhost NodeAddr=127.0.0.1 CPUs=4 Port=16802 Gres=gpu:2
NodeName=n3 NodeHostname=localhost NodeAddr=127.0.0.1 CPUs=4 Port=16803
PartitionName=gpu Nodes=n[1-3] Default=YES MaxTime=60
EnforcePartLimits=ALL
"""

# Slurm's look-ups find no address on a host that has only 127.0.0.1.
START = """set -e
hostname localhost
ip link set lo up
ip address add 127.0.0.9/8 dev lo
munged --force --key-file=munge.key --socket="$PWD/munge.sock" --pid-file=munge.pid \
  --log-file=munge.log --seed-file=munge.seed
slurmctld
for node in n1 n2 n3; do slurmd -N $node; done
touch started
while :; do sleep 3600 & wait; done
"""


class Cluster:
    """Its hooks are those of deploy/slurm, and look for a node's daemon at `socket_of(node)`."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.scripts = folder / "share/gpucmp/slurm"
        self.env = {"SLURM_CONF": str(folder / "slurm.conf")}
        self._write_files()
        self.process = subprocess.Popen(
            [
                "unshare",
                "--net",
                "--uts",
                "--pid",
                "--mount-proc",
                "--kill-child",
                "sh",
                "-c",
                START,
            ],
            cwd=folder,
            env={**os.environ, **self.env},
        )
        wait_until(lambda: (folder / "started").exists())
        self.enter = ("nsenter", "--net", "--uts", f"--target={self.process.pid}")
        wait_until(lambda: self.ask("sinfo", "-ht", "idle", "-o", "%D") == ["3"])

    def _write_files(self) -> None:
        folder = self.folder
        folder.chmod(0o755)
        (folder / "slurm.conf").write_text(CONFIGURATION.format(folder=folder))
        (folder / "gres.conf").write_text(f"NodeName=n[1-2] Name=gpu File={folder}/gpu[0-1]\n")
        for index in range(2):
            os.mknod(folder / f"gpu{index}", 0o020666, os.makedev(1, 3 + 2 * index))
        (folder / "munge.key").touch(0o400)
        (folder / "munge.key").write_bytes(os.urandom(128))
        (folder / "bin").symlink_to(BIN)
        shutil.copytree(ROOT / "deploy/slurm", self.scripts)
        for hook in ("prolog", "epilog"):
            (folder / hook).touch(0o755)
            (folder / hook).write_text(
                f"#!/bin/sh\nexport GPUCMP_SOCKET={self.socket_of('$SLURMD_NODENAME')}\n"
                f"exec {self.scripts / hook}\n"
            )

    def socket_of(self, node: str) -> Path:
        return self.folder / node / "gpucmp.sock"

    def admit(self, user: User) -> User:
        user.prefix = self.enter
        user.env.update(self.env, PATH=f"{BIN}:{user.env['PATH']}")
        return user

    def ask(self, *command: object, env: dict[str, str] | None = None) -> list[str]:
        """The words that a command prints, which must end well."""
        words = [str(word) for word in (*self.enter, *command)]
        environment = {**os.environ, **self.env, **(env or {})}
        return subprocess.check_output(words, env=environment, cwd=self.folder, text=True).split()

    def jobs(self, *filters: str) -> list[str]:
        return self.ask("squeue", "-ho", "%i", *filters)

    def occupy(self, node: str, gpus: int, *more: str) -> str:
        """Starts a job that lasts until it is cancelled, and returns its number once it runs."""
        name = self.folder / f"running-{len(list(self.folder.glob('running-*')))}"
        options = ["--parsable", "-w", node, *more, *([f"--gres=gpu:{gpus}"] if gpus else [])]
        (job,) = self.ask("sbatch", *options, "--wrap", f"touch {name}; exec sleep 600")
        wait_until(name.exists)
        return job

    def cancel(self, *jobs: str) -> None:
        self.ask("scancel", *jobs)
        wait_until(lambda: not set(jobs) & set(self.jobs()))

    def stop(self) -> None:
        (first,) = children(self.process.pid)
        os.kill(first, 9)
        self.process.wait()
