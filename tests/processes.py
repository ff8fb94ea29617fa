"""Commands, run as users run them."""

import os
import subprocess
import sys
import sysconfig
from pathlib import Path

PROJECT = Path(__file__).parents[1]
TOOLS = Path(sys.executable).parent
# A JVM that lives for seconds never earns back the time of its optimising compiler.
QUICK_JVM = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC"
QUICK_JVM += " -XX:+UnlockDiagnosticVMOptions -XX:-BytecodeVerificationRemote"
QUICK_JVM += " -XX:ReservedCodeCacheSize=256m -Xmn400m"


def run(*command, folder, **variables):
    """Run with none of what the tests set for their own Spark."""
    inherited = {name: value for name, value in os.environ.items() if "SPARK" not in name}
    own = {"PATH": f"{TOOLS}{os.pathsep}{os.environ['PATH']}", "SPARK_SUBMIT_OPTS": QUICK_JVM}
    environment = inherited | own | {name: str(value) for name, value in variables.items()}
    return subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)


def succeed(*command, folder, **variables):
    process = run(*command, folder=folder, **variables)
    assert process.returncode == 0, process.stdout + process.stderr
    return process


def python_without_sparkarm(folder, also_without=()):
    """A new environment `env` that borrows the dependencies. Returns its site-packages."""
    succeed(sys.executable, "-m", "venv", "--without-pip", "env", folder=folder)
    [site] = folder.glob("env/lib/*/site-packages")
    for entry in Path(sysconfig.get_path("purelib")).iterdir():
        if not any(name in entry.name for name in ("sparkarm", "__pycache__", *also_without)):
            (site / entry.name).symlink_to(entry)
    return site
