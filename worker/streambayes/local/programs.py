"""Finds the programs that the servers need, and installs the missing ones into a cache folder."""

import asyncio
import functools
import logging
import re
import shutil
import subprocess
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import platformdirs
from filelock import FileLock

from streambayes.errors import StreambayesError

log = logging.getLogger(__name__)


class Program(NamedTuple):
    oldest_major_version: int
    conda_packages: tuple[str, ...]


PROGRAMS = {
    "java": Program(17, ("openjdk 21.*",)),
    "mvn": Program(3, ("maven 3.*", "openjdk 21.*")),
    "redis-server": Program(7, ("redis-server >=7",)),
    "valkey-server": Program(7, ("valkey-server >=7",)),
}


def find_program(name: str) -> Path:
    """The program on PATH if it is recent enough, and otherwise conda-forge's."""
    on_path = shutil.which(name)
    if on_path and _major_version(on_path) >= PROGRAMS[name].oldest_major_version:
        return Path(on_path).absolute()
    return installed(name, functools.partial(_install_from_conda_forge, name)) / "bin" / name


def installed(name: str, install: Callable[[Path], None]) -> Path:
    """The cache folder that `install` fills. It runs once, however many processes ask, and again if it was cut off."""
    cache = platformdirs.user_cache_path("streambayes")
    folder = cache / name
    # A marker and not a rename, because conda packages write their folder's path into their files.
    done = folder / ".installed"
    try:
        with FileLock(cache / f"{name}.lock"):
            if not done.exists():
                log.info("Installing %s into %s. This happens once.", name, folder)
                shutil.rmtree(folder, ignore_errors=True)
                folder.mkdir()
                install(folder)
                done.touch()
    except OSError as error:
        raise StreambayesError(f"cannot install {name}: {error}. Set XDG_CACHE_HOME to a writable folder.") from None
    return folder


@functools.cache
def _major_version(program: str) -> int:
    """0 for a program that does not run, such as the `java` that macOS ships without a JDK."""
    answer = subprocess.run([program, "--version"], capture_output=True, text=True, errors="replace")
    version = re.search(r"[ =](\d+)", answer.stdout)
    return int(version[1]) if version and answer.returncode == 0 else 0


def _install_from_conda_forge(name: str, folder: Path) -> None:
    import rattler

    async def install() -> None:
        packages = PROGRAMS[name].conda_packages
        records = await rattler.solve(["conda-forge"], packages, virtual_packages=rattler.VirtualPackage.detect())
        await rattler.install(records, folder, execute_link_scripts=False, show_progress=False)

    try:
        asyncio.run(install())
    except Exception as error:  # rattler's errors share no base class
        raise StreambayesError(
            f"cannot install {name} from conda-forge: {error}\n"
            f"Check the network, or put {name} {PROGRAMS[name].oldest_major_version} or later on PATH."
        ) from None
