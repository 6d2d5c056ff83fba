import re
import subprocess

import pytest

from tests.harness import BIN


def test_a_file_from_windows_is_read_and_the_command_line_wins(serve, tmp_path):
    path = tmp_path / "gpucmpd.toml"
    path.write_bytes(b'\xef\xbb\xbf# Lab\r\nname = "filed"\r\nlisten = "nowhere"\r\n')
    assert serve("--config", path).client.gpucmp("status").out.startswith("filed,")
    assert (
        serve("--config", path, "--name", "typed").client.gpucmp("status").out.startswith("typed")
    )


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('\njob_time = "1m"', r":2: .*job-time"),
        ("queue-length = 0", ":1: --queue-length"),
        ('job-time = ""', ":1: --job-time: the value is empty"),
        ('allow-mps = "perhaps"', ":1: .*--allow-mps"),
        ('name = ["a", "b"]', ":1: --name"),
        ('role = "private"', ":1: .*role"),
        ("listen = unix:/x", ":1: not valid TOML"),
        ("", "--listen is required"),
    ],
)
def test_mistakes_are_named(tmp_path, text, cause):
    (tmp_path / "a.toml").write_text(text)
    command = [BIN / "gpucmpd", "--config", tmp_path / "a.toml"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 2 and re.search(cause, done.stderr), done.stderr
