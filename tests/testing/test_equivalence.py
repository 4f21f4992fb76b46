"""`against` compares a port with its original."""

import pytest

from moveserver import MoveserverError, Plugins
from moveserver.testing import ConformanceError, check_game
from tests.support.command_line import run_command
from tests.testing.examples import add_method, write_example


def set_scoring(name):
    imports = "from moveserver import Scoring\nfrom moveserver import"
    attribute = f"    scoring = Scoring.{name}\n\n    def start"
    return [("from moveserver import", imports), ("    def start", attribute)]


def load_games(tmp_path, game, port_replacements=(), original_replacements=()):
    """Register the example `game` under its name, and a copy of it as `port`."""
    rename = (f'GameSpec("{game}"', 'GameSpec("port"')
    port = write_example(tmp_path, game, rename, *port_replacements, file_name="port.py")
    return Plugins([port, write_example(tmp_path, game, *original_replacements)])


def compare_games(plugins, against, settings=None):
    return check_game("port", settings, against=against, plugins=plugins, playouts=4)


MARGIN = set_scoring("MARGIN")
POINT_PER_MOVE = [*MARGIN, add_method("points(self, s, m): return 1")]
OTHER_MARKS = [
    ("    def start", '    marks, sides = (".", "V", "H"), ("V", "H")\n\n    def start'),
    ('"_"', '"."'),
]
EQUIVALENT_PORTS = {
    "move order": ("nim", [("range(1, size + 1)", "range(size, 0, -1)")], []),
    "result magnitude": ("nim", [("return -1", "return -7")], []),
    "terminal side": (
        "nim",
        [("return state[1]", "return state[1] if any(state[0]) else FIRST"),
         ("return -1", "return 1 if state[1] else -1")],
        [],
    ),
    "points paid at the end": (
        "nim", [*MARGIN, ("return -1", "return -2 if state[1] else -1")], POINT_PER_MOVE
    ),
    "weight scale": ("race", [("return 2 if", "return 4 if"), ("else 3", "else 6")], []),
    "marks": ("domineering", OTHER_MARKS, []),
    "default settings": ("domineering", [('"4x4"', '"3x2"')], []),
}  # fmt: skip


@pytest.mark.parametrize(
    ("game", "port", "original"), EQUIVALENT_PORTS.values(), ids=EQUIVALENT_PORTS
)
def test_an_equivalent_port_passes(tmp_path, game, port, original):
    assert compare_games(load_games(tmp_path, game, port, original), game)["equivalence"] > 0


# The game, the replacements in the port and in the original, the message, and the number of moves.
DIFFERENCES = [
    ("nim", MARGIN, [], "the scoring. port: MARGIN; nim: WIN_LOSS", 0),
    ("nim", [("1 - turn", "turn if n == 2 else 1 - turn")], [],
     "the side to move. port: the first player; nim: the second player", 1),
    ("nim", [("size + 1)]", "size + 1) if n < 5]")], [],
     "the legal moves. port: 11 in total; nim: 12 in total, with 2-5 that the other lacks", 0),
    ("nim", [("size + 1)]", "size + 1) if sum(state[0]) > 5]")], [],
     "the terminal test. port: over; nim: not over", 2),
    ("nim", [("return -1", "return 1")], [],
     "the result for the first player. port: a loss; nim: a win", 3),
    ("nim", MARGIN, POINT_PER_MOVE, "the result for the first player. port: 1; nim: 2", 3),
    ("race", [("else 3", "else 2")], [], "the probability of dash. port: 1/2; race: 2/5", 1),
    ("domineering", [("self.sides[turn]", "self.sides[1 - turn]"), ("4x4", "1x2")], [],
     "the board. port: O/O; domineering: X/X", 1),
]  # fmt: skip


@pytest.mark.parametrize(
    ("game", "port", "original", "message", "plies"),
    DIFFERENCES,
    ids=[difference[3].partition(".")[0] for difference in DIFFERENCES],
)
def test_a_difference_is_detected(tmp_path, game, port, original, message, plies):
    with pytest.raises(ConformanceError) as raised:
        compare_games(load_games(tmp_path, game, port, original), game)
    [failure] = raised.value.failures
    assert (failure.check, len(failure.moves)) == ("equivalence", plies)
    assert failure.message.startswith("plugin port.py: ")
    assert failure.message.endswith(f"the games differ in {message}")


def test_the_original_inherits_settings_unless_it_has_its_own(tmp_path):
    plugins = load_games(tmp_path, "domineering")
    compare_games(plugins, "domineering", {"size": "2x3"})
    with pytest.raises(ConformanceError, match=r"size\. port: 2x3; domineering SIZE=3x3: 3x3"):
        compare_games(plugins, "domineering SIZE=3x3", {"size": "2x3"})


def test_a_setting_may_belong_to_only_one_game(tmp_path):
    fixed_size = [(", size):", ', size="3x2"):'), (', settings={"size": "4x4"}', "")]
    plugins = load_games(tmp_path, "domineering", fixed_size)
    compare_games(plugins, "domineering", {"size": "3x2"})
    check_game("domineering", {"size": "3x2"}, against="port", plugins=plugins, playouts=2)


@pytest.mark.parametrize(
    ("against", "settings", "message"),
    [
        ("missing", {}, "unknown game 'missing'"),
        ("", {}, "unknown game ''"),
        ("nim size=3", {}, "unknown setting of nim"),
        ("nim size", {}, "KEY=VALUE"),
        ("nim", {"size": 3}, "unknown setting of port"),
    ],
)
def test_an_invalid_argument_is_rejected(tmp_path, against, settings, message):
    with pytest.raises(MoveserverError, match=message):
        compare_games(load_games(tmp_path, "nim"), against, settings)


def test_an_invalid_move_name_is_not_also_a_difference(tmp_path):
    plugins = load_games(tmp_path, "nim", [add_method("move_name(self, m): return str(m)")])
    with pytest.raises(ConformanceError, match="skipped equivalence") as raised:
        compare_games(plugins, "nim")
    assert [failure.check for failure in raised.value.failures] == ["notation"]


def test_a_compiled_original_is_called_with_guard_bytes(tmp_path):
    plugins = load_games(tmp_path, "fastnim", [], [("HEAPS * setup.largest", "11")])
    with pytest.raises(ConformanceError, match=r"equivalence: plugin game\.py: .* writes outside"):
        compare_games(plugins, "fastnim")


def test_the_command_compares_a_compiled_port_with_a_plain_game(tmp_path):
    arguments = ["check", "fastnim", "--against", "nim", "--playouts", 3]
    for game in ("nim", "fastnim"):
        arguments += ["--plugin", write_example(tmp_path, game, file_name=f"{game}.py")]
    result = run_command(arguments)
    assert result.exit_code == 0
    assert "ok      equivalence" in result.stdout
    result = run_command([*arguments, "largest=6"])
    assert result.exit_code == 1
    assert "fastnim: 15 in total, with 0-4 1-5 2-6 that the other lacks" in result.stdout
