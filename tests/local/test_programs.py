import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from streambayes.errors import StreambayesError
from streambayes.local import programs


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    folder = tmp_path / "cache"
    monkeypatch.setattr(programs.platformdirs, "user_cache_path", lambda _: folder)
    return folder


def test_an_install_that_was_cut_off_starts_afresh():
    def cut_off(folder):
        (folder / "half").touch()
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        programs.installed("tool", cut_off)
    folder = programs.installed("tool", lambda folder: (folder / "whole").touch())
    assert [path.name for path in folder.glob("[!.]*")] == ["whole"]


def test_callers_that_race_install_once():
    installs = []

    def install(folder):
        installs.append(folder)
        time.sleep(0.1)

    with ThreadPoolExecutor(4) as pool:
        folders = set(pool.map(lambda _: programs.installed("tool", install), range(4)))
    assert installs == list(folders)


def test_a_cache_that_cannot_be_written_gets_a_remedy(cache):
    cache.write_text("a file in the way")
    with pytest.raises(StreambayesError, match="XDG_CACHE_HOME"):
        programs.installed("tool", print)


@pytest.mark.parametrize(
    ("script", "is_used"),
    [
        ("echo 'openjdk 17.0.15 2025-04-15'", True),
        ("echo 'openjdk 21 2023-09-19'", True),
        ("echo 'openjdk 11.0.2 2019-01-15'", False),
        ("echo 'Unable to locate a Java Runtime.'; exit 1", False),
    ],
)
def test_java_on_path_is_used_only_if_it_can_run_kafka(script, is_used, tmp_path, cache, monkeypatch):
    java = tmp_path / "java"
    java.write_text(f"#!/bin/sh\n{script}\n")
    java.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr(programs, "_install_from_conda_forge", lambda name, folder: None)
    assert programs.find_program("java") == (java if is_used else cache / "java" / "bin" / "java")
