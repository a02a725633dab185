import subprocess
import sys

import pytest

FILES = {
    "mine/__init__.py": "",
    "mine/main.py": """
from genehive.compiled import kernel
from mine.near import near
from theirs.far import far
from theirs.numbers import HUNDREDS

@kernel()
def total():
    return near() + far() + HUNDREDS
""",
    "mine/near.py": """
from genehive.compiled import inlined
from mine import deep

@inlined
def near():
    return deep.ones()
""",
    "mine/deep.py": "import numba\nones = numba.njit(lambda: 1)",
    "mine/unused.py": "NUMBER = 1",
    "theirs/__init__.py": "",
    "theirs/far.py": "import numba\nfar = numba.njit(lambda: 10)",
    "theirs/numbers.py": "HUNDREDS = 100",
}


@pytest.fixture
def run(tmp_path):
    """Call the kernel in a new process: its answer, and whether it came from the disk."""
    for name, text in FILES.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    program = "from mine.main import total; print(total(), len(total.stats.cache_hits))"

    def run():
        printed = subprocess.check_output([sys.executable, "-Bc", program], cwd=tmp_path)
        return tuple(map(int, printed.split()))

    return run


def test_a_kernel_is_compiled_again_after_an_edit_to_what_it_uses_and_only_then(run, tmp_path):
    assert run() == (111, 0)
    edits = {
        "mine/unused.py": (111, 1),
        "mine/deep.py": (112, 0),
        "theirs/far.py": (122, 0),
        "theirs/numbers.py": (222, 0),
    }
    for name, expected in edits.items():
        (tmp_path / name).write_text(FILES[name].replace("1", "2"))
        assert run() == expected, name
