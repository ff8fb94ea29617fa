"""Put a Java 17 runtime into this virtual environment, unless Spark already has one to use."""

import asyncio
import os
import re
import subprocess
import sys
from pathlib import Path

ENVIRONMENT = Path(sys.prefix)
LINK = ENVIRONMENT / "bin" / "java"
INSTALLER = "py-rattler==0.30.0"


def has_java() -> bool:
    """Whether the Java that Spark would pick runs, and is recent enough."""
    home = os.environ.get("JAVA_HOME")
    java = LINK if LINK.exists() else Path(home, "bin", "java") if home else "java"
    try:
        banner = subprocess.run([java, "-version"], capture_output=True, text=True).stderr
    except OSError:
        return False
    version = re.search(r'version "(\d+)', banner)
    return version is not None and int(version[1]) >= 17


async def install_java() -> None:
    subprocess.run([sys.executable, "-m", "pip", "install", "--quiet", INSTALLER], check=True)
    import rattler

    packages = await rattler.solve(
        ["conda-forge"], ["openjdk=17"], virtual_packages=rattler.VirtualPackage.detect()
    )
    await rattler.install(packages, ENVIRONMENT / "java", show_progress=False)
    LINK.unlink(missing_ok=True)
    LINK.symlink_to(Path("..", "java", "bin", "java"))


if __name__ == "__main__" and not has_java():
    print("Installing Java 17 from conda-forge into .venv/java", flush=True)
    asyncio.run(install_java())
