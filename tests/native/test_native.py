"""The compiler layer: wide integers, and a disk cache that never runs stale code."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from typing import Annotated

import pytest
from hypothesis import given
from hypothesis import strategies as st

from moveserver.compiled import (
    Bits,
    Int32s,
    Struct,
    compile_entry_point,
    highest_bit,
    lowest_bit,
    mix,
    popcount,
)


class Operands(Struct):
    left: Bits
    right: Bits
    shift: int
    bits: Bits
    number: int


def apply_operators(operands: Operands) -> None:
    left, right = operands.left, operands.right
    operands.bits = (left + right ^ left << operands.shift) & ~(right >> operands.shift) | left - 1
    operands.number = popcount(left) + 1000 * lowest_bit(left) + 10**6 * highest_bit(left)


def compute_hash(number: int) -> int:
    return mix(number)


@pytest.mark.parametrize("width", [1, 4])
@given(st.data())
def test_bits_behave_as_unsigned_integers(width, data):
    mask = (1 << 64 * width) - 1
    left, right = data.draw(st.integers(1, mask)), data.draw(st.integers(0, mask))
    shift = data.draw(st.integers(0, 64 * width - 1))
    operands = Operands(width, left=left, right=right, shift=shift)
    compile_entry_point(apply_operators, width).call(operands)
    assert operands.bits == ((left + right ^ left << shift) & ~(right >> shift) | left - 1) & mask
    assert operands.number == popcount(left) + 1000 * lowest_bit(left) + 10**6 * highest_bit(left)


@given(st.integers(0, 2**63 - 1))
def test_compiled_mix_matches_python(number):
    assert compile_entry_point(compute_hash).call(number) == mix(number)


MAIN = """
import helper
from moveserver.compiled import compile_entry_point
def get_value() -> int:
    return helper.double_constant()
print(compile_entry_point(get_value).call())
"""
HELPER = """
from moveserver.compiled import subroutine
CONSTANT = {}
@subroutine
def double_constant():
    return 2 * CONSTANT
"""


def test_the_cache_handles_edits_corruption_and_races(tmp_path):
    def run_main(cache="cache"):
        environment = os.environ | {"MOVESERVER_CACHE": str(tmp_path / cache)}
        command = [sys.executable, "-B", "-c", MAIN]
        process = subprocess.run(
            command, cwd=tmp_path, env=environment, capture_output=True, text=True
        )
        return process.stdout.strip(), "compiling" in process.stderr

    (tmp_path / "helper.py").write_text(HELPER.format(1))
    with ThreadPoolExecutor() as pool:
        assert [output for output, _ in pool.map(run_main, ["cache"] * 2)] == ["2", "2"]
    assert run_main() == ("2", False)

    [cache_file] = (tmp_path / "cache" / "code").iterdir()
    cache_file.write_bytes(cache_file.read_bytes()[:-9])
    assert run_main() == ("2", True)

    (tmp_path / "helper.py").write_text(HELPER.format(4))
    assert run_main() == ("8", True)
    assert run_main("helper.py/not-a-directory") == ("8", True)


class Arrays(Struct):
    first: Annotated[Int32s, 3]
    second: Annotated[Int32s, 2]


def test_an_inline_array_does_not_overlap_the_next_field():
    arrays = Arrays(first=[1, 2, 3], second=[4, 5])
    arrays.first[:] = 0
    assert (arrays.first.tolist(), arrays.second.tolist()) == ([0, 0, 0], [4, 5])


USE_EVERY_SEARCH = """
import sys
from numba.core.ccallback import CFunc
from moveserver import Engine, Limits, Plugins
from moveserver.cli import main

if sys.argv[1] == "warm":
    CFunc._compile_uncached = lambda self: sys.exit(f"compiled {self.__qualname__}")
games = "clobber tictactoe coloring connect4 2048 breakthrough othello hex checkers"
for game in games.split():
    engine = Engine(game, hash_mb=1, **({"size": 5} if game == "coloring" else {}))
    engine.perft(1)
    for heuristic in Plugins().get_heuristics(game):
        engine.set_heuristic(heuristic)
        for algorithm in engine.plugins.algorithms:
            engine.set_algorithm(algorithm)
            engine.search(Limits(nodes=100, solve=not engine.game.has_chance))
for model in ("neural", "ntuple"):
    options = f"train checkers --model {model} --games 1 --match-games 0 --fresh -o {model}"
    main(options.split(), standalone_mode=False)
"""


def test_a_second_start_compiles_nothing(tmp_path):
    for start in ("cold", "warm"):
        command = [sys.executable, "-c", USE_EVERY_SEARCH, start]
        process = subprocess.run(command, capture_output=True, text=True, cwd=tmp_path)
        assert process.returncode == 0, process.stderr
