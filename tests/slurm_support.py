"""A real Slurm of one node on the loopback address, with no accounting database and arrays of at most four."""

import getpass
import os
import shutil
import socket
import subprocess
import tempfile
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pytest

PATH = f"{os.environ['PATH']}:/usr/sbin"
MAX_ARRAY_SIZE = 4


def _is_possible():
    if not all(shutil.which(name, path=PATH) for name in ("sbatch", "slurmctld", "slurmd", "munged")):
        return False
    try:  # the daemons listen on the address of the host's name
        return socket.gethostbyname(socket.gethostname()).startswith("127.")
    except OSError:
        return False


needs_slurm = pytest.mark.skipif(not _is_possible(), reason="Slurm is not installed, or cannot run on loopback")


def _free_ports():
    with socket.create_server(("127.0.0.1", 0)) as one, socket.create_server(("127.0.0.1", 0)) as other:
        return one.getsockname()[1], other.getsockname()[1]


def wait_until(condition, what):
    for _ in range(600):
        if condition():
            return
        time.sleep(0.1)
    raise AssertionError(f"gave up waiting for {what}")


def ask(*command):
    return subprocess.run(command, capture_output=True, text=True).stdout.strip()


@contextmanager
def one_node_cluster():
    """Yield the path of its slurm.conf, which is also put in SLURM_CONF."""
    with tempfile.TemporaryDirectory() as name, pytest.MonkeyPatch.context() as patch, ExitStack() as stack:
        state, user, host = Path(name), getpass.getuser(), socket.gethostname().partition(".")[0]
        address, (controller_port, node_port) = socket.gethostbyname(socket.gethostname()), _free_ports()
        state.chmod(0o755)
        (state / "key").write_bytes(os.urandom(128))
        (state / "key").chmod(0o600)
        settings = {
            "ClusterName": "voxgauge",
            "SlurmUser": user,
            "SlurmdUser": user,
            "SlurmctldHost": f"{host}({address})",
            "SlurmctldPort": controller_port,
            "SlurmdPort": node_port,
            "CommunicationParameters": "NoCtldInAddrAny,NoInAddrAny",
            "AuthInfo": f"socket={state}/munge",
            "StateSaveLocation": state,
            "SlurmdSpoolDir": state / "node",
            "SlurmctldPidFile": state / "controller.pid",
            "SlurmdPidFile": state / "node.pid",
            "ProctrackType": "proctrack/linuxproc",
            "MailProg": shutil.which("true"),
            "SelectType": "select/cons_tres",
            "SelectTypeParameters": "CR_CPU",
            "SchedulerParameters": "batch_sched_delay=0,sched_min_interval=0",
            "SlurmdParameters": "config_overrides",
            "MaxArraySize": MAX_ARRAY_SIZE,
            "NodeName": f"{host} NodeAddr={address} CPUs=8",
            "PartitionName": "tests Nodes=ALL Default=YES",
        }
        (state / "slurm.conf").write_text("".join(f"{key}={value}\n" for key, value in settings.items()))
        patch.setenv("SLURM_CONF", str(state / "slurm.conf"))

        def start(program, *arguments):
            log = stack.enter_context((state / f"{program}.log").open("w"))
            daemon = subprocess.Popen([shutil.which(program, path=PATH), *arguments], stdout=log, stderr=log)
            stack.callback(daemon.wait)
            stack.callback(daemon.terminate)

        files = (f"--{option}={state}/{option}" for option in ("pid-file", "seed-file"))
        start("munged", "--foreground", f"--socket={state}/munge", f"--key-file={state}/key", *files)
        wait_until((state / "munge").exists, "munge")
        start("slurmctld", "-D")
        start("slurmd", "-D")
        wait_until(lambda: ask("sinfo", "-h", "-o", "%t") == "idle", "the node")
        stack.callback(wait_until, lambda: not ask("squeue", "-h"), "an empty queue")
        stack.callback(ask, "scancel", "--partition=tests")
        yield state / "slurm.conf"
