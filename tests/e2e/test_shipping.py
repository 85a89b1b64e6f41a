"""The Debian packages, and a program of its own built against the engine."""

import json
import os
import re
import shutil
import sys
from pathlib import Path

import pytest
from conftest import ROOT, Weir
from tools import run

pytestmark = pytest.mark.unsanitized


@pytest.fixture(scope="module")
def packages(tmp_path_factory):
    """A folder with each package's file, and its content unpacked under its name."""
    folder = tmp_path_factory.mktemp("packages")
    run("cpack", "--config", Weir(folder).path.with_name("CPackConfig.cmake"), "-B", folder)
    for package in folder.glob("*.deb"):
        run("dpkg-deb", "-x", package, folder / package.name.split("_")[0])
    return folder


def dependencies(packages, name):
    (package,) = packages.glob(f"{name}_*.deb")
    return {item.split()[0] for item in run("dpkg-deb", "-f", package, "Depends").split(",")}


def files_of(names):
    """Of the installed packages that have or provide these names."""
    listed = run("dpkg-query", "-W", "-f", "${binary:Package} ${Package} ${Provides}\n").replace(",", " ")
    installed = [words[0] for words in map(str.split, listed.splitlines()) if names & set(words)]
    return {Path(path).name for path in run("dpkg-query", "-L", *installed).splitlines()}


def test_the_package_runs_its_examples_outside_the_checkout(packages, tmp_path):
    program, shared = packages / "weir/usr/bin/weir", packages / "weir/usr/share/weir"
    shown = run(sys.executable, shared / "config/demo.py", program, cwd=tmp_path)
    assert set(re.findall(r'^{"rule":"([^"]+)"', shown, re.M)) == {"break-in", "over-limit", "unpaid"}
    assert " 0 failed" in run(program, "test", shared / "config/cookbook", cwd=tmp_path)
    assert (shared / "docs/schema/rules.json").is_file()
    assert (packages / "weir/usr/lib/systemd/system/weir.service").is_file()


def test_the_package_depends_on_each_library_that_the_program_loads(packages):
    depends = dependencies(packages, "weir")
    loaded = re.findall(r"NEEDED\s+(\S+)", run("objdump", "-p", packages / "weir/usr/bin/weir"))
    private = {path.name for path in (packages / "weir/usr/lib/weir").iterdir()}
    assert loaded and set(loaded) <= files_of(depends) | private
    assert "tzdata" in depends
    assert not [name for name in depends if name.endswith("-dev")]


def test_the_package_loads_its_own_runtime_and_otherwise_only_debians_libraries(packages):
    program, private = packages / "weir/usr/bin/weir", packages / "weir/usr/lib/weir"
    assert re.findall(r"R(?:UN)?PATH\s+(\S+)", run("objdump", "-p", program)) == ["$ORIGIN/../lib/weir"]
    loaded = {Path(path).resolve() for path in re.findall(r"=> (\S+)", run("ldd", program))}
    assert {path for path in loaded if not path.is_relative_to("/usr/lib")} == {
        private / "libstdc++.so.6",
        private / "libgcc_s.so.1",
    }
    assert "Runtime Library Exception" in (private / "NOTICE").read_text()


def build_and_run_embedding(folder, *options):
    """Gives the compiler's command for each source."""
    shutil.copytree(ROOT / "tests/embedding", folder / "embedding")
    build = folder / "build"
    env = {**os.environ, "CMAKE_CXX_COMPILER_LAUNCHER": "ccache", "CCACHE_BASEDIR": str(folder)}
    options = ("-GNinja", "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON", *options)
    run("cmake", "-S", folder / "embedding", "-B", build, *options, env=env)
    run("cmake", "--build", build, "--parallel", str(len(os.sched_getaffinity(0))), env=env)
    record = json.loads(run(build / "embedding"))
    assert (record["rule"], record["time"], record["data"]) == (
        "unpaid",
        "1970-01-01T00:01:02Z",
        {"order": 2},
    )
    commands = json.loads((build / "compile_commands.json").read_text())
    return {Path(entry["file"]).name: entry["command"] for entry in commands}


def test_a_program_builds_with_find_package(packages, tmp_path):
    build_and_run_embedding(tmp_path, f"-DCMAKE_PREFIX_PATH={packages}/libweir-dev/usr")
    linked = re.findall(r"LINK_LIBRARIES = (.*)", (tmp_path / "build/build.ninja").read_text())[0].split()
    libraries = {Path(path).name.split(".")[0] + ".so" for path in linked if ".so" in path}
    assert libraries and libraries <= files_of(dependencies(packages, "libweir-dev"))


def test_a_program_builds_with_fetch_content_and_gets_only_the_engine(tmp_path):
    # A repository of the files as they are now, committed or not.
    repository = tmp_path / "weir"
    for folder in "cmake", "include", "src":
        shutil.copytree(ROOT / folder, repository / folder)
    shutil.copy(ROOT / "CMakeLists.txt", repository)
    identity = ("-c", "user.name=test", "-c", "user.email=test@example.org", "-c", "commit.gpgsign=false")
    for arguments in ("init", "-b", "main"), ("add", "."), ("commit", "-m", "weir"):
        run("git", *identity, *arguments, cwd=repository)

    commands = build_and_run_embedding(tmp_path, f"-DWEIR_URL={repository.as_uri()}")
    flags = [word for word in commands.pop("main.cpp").split() if word.startswith("-")]
    assert [flag for flag in flags if not re.fullmatch(r"-[co]|-std=.*|-I.*/weir-src/include", flag)] == []
    assert commands and all("/weir_engine.dir/" in command for command in commands.values())
    assert not any("-Werror" in command for command in commands.values())
    cache = (tmp_path / "build/CMakeCache.txt").read_text()
    assert not re.findall(
        r"(?m)^(?:CLI11|CPACK|CURL|GTest|OPENSSL|ZLIB|mimalloc|prometheus|spdlog|zstd)_", cache
    )
