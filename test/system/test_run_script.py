import os
import shutil
import subprocess

from support.cell import CHECKOUT


def test_a_missing_compiler_is_named_before_anything_is_set_up(tmp_path):
    checkout = tmp_path / "a checkout"
    shutil.copytree(CHECKOUT / "tools", checkout / "tools")
    shutil.copy(CHECKOUT / "run", checkout)
    environment = os.environ | {"CXX": "no-such-compiler"}
    ended = subprocess.run([checkout / "run", "demo"], env=environment, capture_output=True, text=True)
    assert ended.returncode == 1
    assert "C++ compiler (apt install g++)" in ended.stderr
    assert sorted(path.name for path in checkout.iterdir()) == ["run", "tools"]


def test_a_command_keeps_its_folder_arguments_and_status(tmp_path):
    script = "import kinodyn_msgs, os, sys; print(os.getcwd(), sys.argv[1]); sys.exit(7)"
    command = [CHECKOUT / "run", "python", "-c", script, "two words"]
    ended = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert (ended.returncode, ended.stdout) == (7, f"{tmp_path} two words\n"), ended.stderr
