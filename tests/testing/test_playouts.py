"""The playouts depend only on the seed."""

import subprocess
import sys

from moveserver.testing.playouts import generate_playouts


def test_imported_modules_do_not_change_the_playouts(tmp_path):
    (tmp_path / "constants.py").write_text(f"VALUES = {list(range(101, 250))}", "utf-8")
    script = (
        "import constants; from moveserver.testing.playouts import generate_playouts;"
        "print(generate_playouts(100, 7))"
    )
    output = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True)
    assert output.strip() == str(generate_playouts(100, 7))


def test_the_seed_and_the_count_select_the_playouts():
    assert len(generate_playouts(30, 0)) == 30
    assert generate_playouts(30, 0) != generate_playouts(30, 1)
