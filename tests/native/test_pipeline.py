"""moveserver's Numba pipeline: it must type, lower and link a function as Numba's own does."""

import itertools
import math

import numba
import pytest
from numba import literal_unroll

from moveserver.compiled import compile_entry_point, native, subroutine
from moveserver.native.passes import is_simple_function


def combine_integers(left: int, right: int) -> int:
    return 1000 * min(left, right, 5) + max(left, right) + int(left > right) + left**2


def combine_floats(left: float, right: float) -> float:
    return min(left, right) + 10 * max(left, 1, right)


def truncate_float(value: float) -> int:
    return int(value)


def test_scalar_builtins_match_python():
    for arguments in itertools.product((-7, 0, 3, 9), repeat=2):
        assert compile_entry_point(combine_integers).call(*arguments) == combine_integers(
            *arguments
        )
    for arguments in itertools.product((-2.5, 0.5, 4.0, math.nan), repeat=2):
        actual = compile_entry_point(combine_floats).call(*arguments)
        assert actual == pytest.approx(combine_floats(*arguments), nan_ok=True)
    assert list(map(compile_entry_point(truncate_float).call, (-2.7, 2.7))) == [-2, 2]


def shift_variables(count: int) -> float:
    first, second, third = 1, 1, 1
    for _ in range(count):
        first, second, third = second * 3, third + 1, first / 2
    return first


def test_a_type_that_widens_in_a_loop_reaches_every_variable():
    assert compile_entry_point(shift_variables).call(3) == 4.5


@native
def generate_squares(count):
    for number in range(count):
        yield number * number


@native
def sum_with_closure(count):
    def add_count(number):
        return number + count

    return add_count(1) + add_count(2)


@native
def sum_unrolled(items):
    total = 0
    for item in literal_unroll(items):
        total += int(item)
    return total


def sum_complex_functions(count: int) -> int:
    total = sum_with_closure(count) + sum_unrolled((count, 2.5))
    for square in generate_squares(count):
        total += square
    return total


def test_generators_closures_and_unrolled_loops_use_the_full_pipeline():
    functions = generate_squares, sum_with_closure, sum_unrolled
    assert not any(is_simple_function(each.py_func.__code__) for each in functions)
    assert is_simple_function(sum_complex_functions.__code__)
    assert compile_entry_point(sum_complex_functions).call(4) == 11 + 6 + 14


@subroutine
def count_even_steps(number):
    return 0 if number <= 0 else 1 + count_odd_steps(number - 1)


@subroutine
def count_odd_steps(number):
    return 0 if number <= 0 else 100 + count_even_steps(number - 1)


def start_with_even_step(number: int) -> int:
    return count_even_steps(number)


def start_with_odd_step(number: int) -> int:
    return count_odd_steps(number)


def test_mutual_recursion_is_linked_from_either_function(tmp_path, monkeypatch):
    monkeypatch.setenv("MOVESERVER_CACHE", str(tmp_path))
    assert compile_entry_point(start_with_even_step).call(5) == 203
    assert compile_entry_point(start_with_odd_step).call(5) == 302
    assert len(list((tmp_path / "code").iterdir())) == 2


def test_a_numba_function_can_call_a_native_one():
    caller = numba.njit(lambda number: count_odd_steps(number) + sum_with_closure(number))

    def call_numba_function(number: int) -> int:
        return caller(number) + count_even_steps(number)

    assert caller(5) == 302 + 13
    assert compile_entry_point(call_numba_function).call(5) == 302 + 13 + 203


@native
def print_number(number):
    print("number", number)


def call_print(number: int) -> None:
    print_number(number)


def test_code_that_prints_holds_an_address_and_is_not_cached(tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("MOVESERVER_CACHE", str(tmp_path))
    compile_entry_point(call_print).call(7)
    assert capsys.readouterr().out == "number 7\n"
    assert not list(tmp_path.iterdir())
