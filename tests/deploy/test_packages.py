"""Each way to install, used where neither the source tree nor the compiler can be seen."""

import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

from tests.harness import BIN, ROOT

BUILD = BIN.parent
pytestmark = pytest.mark.skipif(
    os.geteuid() != 0 or not (BUILD / "cmake_install.cmake").exists() or not shutil.which("zsh"),
    reason="needs root, a build tree and ./dev install-lab",
)


def output(*command, **options):
    return subprocess.check_output([str(word) for word in command], text=True, **options)


@pytest.fixture(scope="module")
def prefixes():
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        tarball, deb = output(ROOT / "deploy/package", BUILD, folder).splitlines()
        output("cmake", "--install", BUILD, "--prefix", folder / "cmake")
        (folder / "with space").mkdir()
        output("tar", "-C", folder / "with space", "--strip-components=1", "-xf", tarball)
        output("dpkg-deb", "-x", deb, folder / "deb")
        yield {
            "cmake": folder / "cmake",
            "tarball": folder / "with space",
            "deb": folder / "deb/usr",
            "file": deb,
        }


def without(user, prefix, *hidden):
    mounts = "".join(f"mount -t tmpfs none '{folder}' && " for folder in hidden)
    user.prefix = ("unshare", "--mount", "sh", "-c", mounts + 'cd / && exec "$@"', "sh")
    user.program = prefix / "bin/gpucmp"
    return user


@pytest.mark.parametrize("way", ["cmake", "tarball", "deb"])
def test_it_runs_with_the_source_tree_gone(prefixes, newcomer, way):
    runtime = Path(output("c++", "-print-file-name=libstdc++.so.6").strip()).resolve().parent
    own_compiler = [runtime] if way != "cmake" and not runtime.is_relative_to("/usr") else []
    done = without(newcomer, prefixes[way], ROOT, *own_compiler).run("vector-add", "--max-time=1ms")
    assert (done.status, done.variants["opencl"]["status"]) == (0, "OK"), done.err
    assert (prefixes[way] / "include/gpucmp/v1/service.proto").exists()


def test_the_client_loads_no_gpu_software(prefixes):
    assert not re.search("OpenCL|cuda|nvidia|pocl", output("ldd", prefixes["deb"] / "bin/gpucmp"))
    assert not re.search("cuda|nvidia|pocl", output("dpkg-deb", "-f", prefixes["file"], "Depends"))


def test_the_deb_makes_a_user_who_can_serve_with_its_configuration(prefixes, tmp_path):
    """In a copy-on-write view of this system."""
    script = f"""set -e
        mount -t tmpfs none {tmp_path}; mount -t tmpfs none /run
        for folder in etc usr var; do
          cd {tmp_path}; mkdir $folder $folder.work
          mount -t overlay none -o lowerdir=/$folder,upperdir=$folder,workdir=$folder.work /$folder
        done
        cd /; dpkg -i {prefixes["file"]}
        test -z "$(systemd-analyze verify gpucmpd.service 2>&1 | grep gpucmp)"
        systemd-analyze security --offline=true --threshold=30 gpucmpd.service >/dev/null
        install -d -o gpucmp /run/gpucmp /var/cache/gpucmp
        sed -i 's/^#\\(job\\|worker\\|data\\|queue\\|release\\|allow\\)/\\1/' /etc/gpucmp/*.toml
        XDG_CACHE_HOME=/var/cache setpriv --reuid gpucmp --regid gpucmp --init-groups \\
          $(sed -n s/^ExecStart=//p /lib/systemd/system/gpucmpd.service) &
        until test -S /run/gpucmp/gpucmp.sock; do kill -0 $!; sleep 0.1; done
        setpriv --reuid 64123 --regid 64123 --groups gpucmp \\
          gpucmp run copy --max-time 1ms --on unix:/run/gpucmp/gpucmp.sock
        gpucmp drain --on unix:/run/gpucmp/gpucmp.sock
        kill $!; wait $!
        dpkg --purge gpucmp
        test ! -e /etc/gpucmp -a ! -e /var/cache/gpucmp -a ! -e /usr/bin/gpucmp"""
    text = output("unshare", "--mount", "--pid", "--fork", "--mount-proc", "sh", "-c", script)
    assert "Drained unix:" in text


def test_the_manual_pages_have_every_option(prefixes):
    for page, command in (("man1/gpucmp.1", ["gpucmp", "run"]), ("man8/gpucmpd.8", ["gpucmpd"])):
        path = prefixes["tarball"] / "share/man" / page
        shown = subprocess.run(["man", "--warnings", "-l", path], capture_output=True, text=True)
        assert (shown.returncode, shown.stderr) == (0, "")
        options = re.findall(r"--[a-z-]+", output(BIN / command[0], *command[1:], "--help"))
        assert {option for option in options if option not in shown.stdout} <= {"--help"}


@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        ("gpucmp di", "diff"),
        ("gpucmp run --spr", "--spread"),
        ("gpucmp run --out", "--output"),
        ("gpucmp explain vector-", "vector-add"),
        ("gpucmpd --met", "--metrics"),
    ],
)
def test_both_shells_complete(prefixes, typed, expected):
    share = prefixes["cmake"] / "share"
    env = {"PATH": f"{BIN}:/usr/bin:/bin"}
    words = typed.split()
    bash = (
        f". {share}/bash-completion/completions/gpucmp; COMP_WORDS=({typed}); "
        f"COMP_CWORD={len(words) - 1}; _gpucmp {words[0]} {words[-1]} {words[-2]}; "
        'echo "${COMPREPLY[@]}"'
    )
    assert output("bash", "-c", bash, env=env).split() == [expected]
    zsh = (
        f"compadd() {{ print -l -- $@ }}; _files() {{ }}; words=({typed}); CURRENT={len(words)}; "
        f"service={words[0]}; PREFIX={words[-1]}; . {share}/zsh/vendor-completions/_gpucmp"
    )
    assert expected in output("zsh", "-fc", zsh, env=env).split()
