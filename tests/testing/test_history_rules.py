"""`check_game` accepts cyclic games, and reports faults in their history rules."""

import dataclasses

import pytest

from moveserver import Engine, Plugins
from moveserver.game.array.game import ArrayGame
from moveserver.testing import ConformanceError, check_game
from tests.testing.cyclic_games import ARRAY_TRACK, COUNTER, TRACK, load_game, write_game
from tests.testing.examples import NO_REPETITION, add_method, add_rule, write_example

MARGIN = "scoring = Scoring.MARGIN"
LOSS_BY_REPETITION = "def repetition_result(self, state): return -1"
ARRAY_PREDICATES = [
    "def is_progress_move(self, board, player, move): return board[0, move[3]] != 0",
    "def is_tactical_move(self, board, player, move): return move[3] == 2",
]
VALID_GAMES = {
    "default limit": (TRACK, []),
    "repetition result": (TRACK, ["repetition_limit = 2", LOSS_BY_REPETITION]),
    "margin": (TRACK, [MARGIN, "repetition_limit = 2", LOSS_BY_REPETITION]),
    "only a no-progress limit": (TRACK, ["repetition_limit = None", "no_progress_limit = 7"]),
    "array rules": (ARRAY_TRACK, ARRAY_PREDICATES),
}


@pytest.mark.parametrize(("source", "members"), VALID_GAMES.values(), ids=VALID_GAMES)
def test_a_cyclic_game_passes(tmp_path, source, members):
    position_counts = check_game(
        "sample", plugins=load_game(tmp_path, source, *members), playouts=4
    )
    assert position_counts["search"] > 0
    assert position_counts["solving"] > 0


def test_checkers_passes():
    assert check_game("checkers", playouts=2)["search"] > 0


def get_only_failure(plugins, game="sample", **options):
    with pytest.raises(ConformanceError) as raised:
        check_game(game, plugins=plugins, playouts=6, **options)
    [failure] = raised.value.failures
    return failure


# The game, its members, the check, its message, and the number of moves. The last member is blamed.
FAULTS = {
    "points on a cycle": (
        TRACK, [MARGIN, "def points(self, state, move): return int(move == 'back')"],
        "ending", "across 'back', for which points returned 1", 4,
    ),
    "points that cancel": (
        TRACK, [MARGIN, "def points(self, state, move): return int(move == 'wait')"],
        "ending", "a cycle must earn no points", 2,
    ),
    "reversible progress": (
        TRACK, ["def is_progress(self, state, move): return move == 'forward'"],
        "ending", "across 'forward', for which is_progress is true", 4,
    ),
    "reversible progress in array rules": (
        ARRAY_TRACK,
        ["is_interpreted = True", "def is_progress_move(self, board, player, move): return True"],
        "ending", "must be irreversible", 4,
    ),
    "invalid repetition result": (
        TRACK, ["def repetition_result(self, state): return None"],
        "rules", "repetition_result returned None", 2,
    ),
    "invalid repetition result in array rules": (
        ARRAY_TRACK,
        ["is_interpreted = True", "def get_repetition_result(self, board, player): return None"],
        "rules", "repetition_result returned None", 4,
    ),
    "random repetition result": (
        TRACK, ["def repetition_result(self, state): return next(COUNT)"],
        "purity", "repetition_result is not deterministic", 2,
    ),
    "random is_tactical": (
        TRACK, ["def is_tactical(self, state, move): return next(COUNT) % 2 == 0"],
        "purity", "is_tactical is not deterministic", 0,
    ),
    "crash in is_progress": (
        TRACK, ["def is_progress(self, state, move): return state[3]"], "purity", "IndexError", 0,
    ),
}  # fmt: skip


@pytest.mark.parametrize(
    ("source", "members", "check", "message", "plies"), FAULTS.values(), ids=FAULTS
)
def test_a_fault_is_reported_at_its_line(tmp_path, source, members, check, message, plies):
    file = write_game(tmp_path, source, *members)
    failure = get_only_failure(Plugins([file]))
    line = file.read_text("utf-8").splitlines().index(f"    {members[-1]}") + 1
    assert (failure.check, len(failure.moves)) == (check, plies)
    assert f"sample.py:{line}: " in failure.message
    assert message in failure.message


def test_a_repetition_without_history_rules_is_reported(tmp_path):
    failure = get_only_failure(load_game(tmp_path, TRACK, "repetition_limit = None"))
    assert (failure.check, failure.moves) == ("ending", ["wait", "wait"])
    assert "repetition_limit and no_progress_limit are None" in failure.message


def test_a_cycle_through_chance_may_earn_points(tmp_path):
    replacements = [
        ("    has_chance = True", "    has_chance, scoring = True, Scoring.MARGIN"),
        ("from moveserver import", "from moveserver import Scoring\nfrom moveserver import"),
        add_method("points(self, state, move): return int(move == 'run')"),
    ]
    plugins = Plugins([write_example(tmp_path, "race", *replacements)])
    assert check_game("race", plugins=plugins, playouts=6)["ending"] > 0


def test_a_compiled_predicate_is_called_with_guard_bytes(tmp_path):
    rule = add_rule("is_progress", ", move: int", "state.turn = 1\n    return 1")
    failure = get_only_failure(Plugins([write_example(tmp_path, "fastnim", *rule)]), "fastnim")
    assert failure.check == "buffers"
    assert "is_progress mutates its state" in failure.message


@pytest.mark.parametrize(
    ("members", "method", "subject"),
    [
        (ARRAY_PREDICATES, "is_progress", "is_progress"),
        (ARRAY_PREDICATES, "is_tactical", "is_tactical"),
        ([], "is_tactical", "the capture test"),
    ],
)
def test_a_compiled_predicate_is_compared(tmp_path, monkeypatch, members, method, subject):
    def invert_captures(game, state, move):
        return original(game, state, move) != bool(game.unpack(state)[0][0, move[3]])

    original = getattr(ArrayGame, method)
    monkeypatch.setattr(ArrayGame, method, invert_captures)
    monkeypatch.setattr("moveserver.game.binding.base.are_captures_occasional", lambda *_: True)
    failure = get_only_failure(load_game(tmp_path, ARRAY_TRACK, *members))
    assert (failure.check, len(failure.moves)) == ("compiled", 3)
    assert f"{subject} of " in failure.message


@pytest.fixture
def short_playouts(monkeypatch):
    monkeypatch.setattr("moveserver.testing.ending._MAX_PLIES", 60)
    monkeypatch.setattr("moveserver.testing.ending._MAX_PLIES_OF_CYCLIC_GAME", 20)
    monkeypatch.setattr("moveserver.testing.playouts._SHRINK_TIMEOUT_SECONDS", 0)


@pytest.mark.usefixtures("short_playouts")
def test_an_unbounded_counter_is_reported(tmp_path):
    failure = get_only_failure(load_game(tmp_path, COUNTER))
    assert (failure.check, len(failure.moves)) == ("ending", 60)
    assert "has not ended in 60 plies, and no state repeats" in failure.message


@pytest.mark.usefixtures("short_playouts")
@pytest.mark.parametrize(
    ("members", "max_plies"),
    [
        (["repetition_limit = 3"], 20),
        (["steps = [-(10**9), *(10**9 + 2**bit for bit in range(60)), 10**9]"], 60),
    ],
    ids=["declared limit", "cycle that random moves miss"],
)
def test_a_long_playout_of_a_cyclic_game_is_truncated(tmp_path, members, max_plies):
    position_counts = check_game(
        "sample", plugins=load_game(tmp_path, COUNTER, *members), playouts=1
    )
    assert position_counts["ending"] == max_plies + 1


def test_a_search_that_ignores_history_is_detected(tmp_path, monkeypatch):
    def search_without_history(engine, limits):
        engine.position = dataclasses.replace(engine.position, history=())
        return search(engine, limits)

    search = Engine.search
    monkeypatch.setattr(Engine, "search", search_without_history)
    plugins = load_game(tmp_path, TRACK, "repetition_limit = 2", LOSS_BY_REPETITION)
    assert get_only_failure(plugins).check == "search"


def test_an_unknown_outcome_is_accepted_only_with_history(tmp_path, monkeypatch):
    search = Engine.search
    monkeypatch.setattr(
        Engine, "search", lambda *arguments: dataclasses.replace(search(*arguments), outcome=None)
    )
    assert check_game("sample", plugins=load_game(tmp_path, TRACK), playouts=4)["solving"] > 0
    failure = get_only_failure(Plugins([write_example(tmp_path, "nim")]), "nim")
    assert failure.check == "solving"
    assert "gives no outcome" in failure.message


def test_a_wrong_solution_of_a_cyclic_game_is_detected(tmp_path, monkeypatch):
    def solve_as_draw(engine, limits):
        result = search(engine, limits)
        line = dataclasses.replace(result.lines[0], score=0, value=0)
        return (
            dataclasses.replace(result, lines=(line,), outcome="draw") if limits.solve else result
        )

    search = Engine.search
    monkeypatch.setattr(Engine, "search", solve_as_draw)
    assert get_only_failure(load_game(tmp_path, TRACK)).check == "solving"


def test_a_port_may_declare_that_no_state_repeats(tmp_path):
    rename = ('GameSpec("nim"', 'GameSpec("port"')
    port = write_example(tmp_path, "nim", rename, NO_REPETITION, file_name="port.py")
    plugins = Plugins([port, write_example(tmp_path, "nim")])
    assert check_game("port", against="nim", plugins=plugins, playouts=4)["equivalence"] > 0


# The game, the members of the original, those of the port, and the difference.
DIFFERENCES = {
    "repetition_limit": (TRACK, [], ["repetition_limit = 4"], "sample: 4; original: 3"),
    "no_progress_limit": (TRACK, ["no_progress_limit = 50"], [], "sample: None; original: 50"),
    "no_progress_limit without a cycle": (
        COUNTER, ["no_progress_limit = 5"], ["no_progress_limit = 4"], "sample: 4; original: 5",
    ),
    "is_progress": (
        TRACK, ["def is_progress(self, state, move): return state[0] == 2 and move == 'forward'"],
        [], "is_progress of forward. sample: False; original: True",
    ),
    "repetition_result": (TRACK, [], [LOSS_BY_REPETITION], "sample: a loss; original: a draw"),
    "state with a move counter": (
        TRACK,
        ["_play = play", "def play(self, s, m): return *self._play(s, m), *s[3:], 0"],
        [], "previous occurrence. sample: after ply 0; original: none",
    ),
}  # fmt: skip


@pytest.mark.parametrize(
    ("source", "original", "port", "message"), DIFFERENCES.values(), ids=DIFFERENCES
)
def test_a_port_with_other_history_rules_is_detected(tmp_path, source, original, port, message):
    original_file = write_game(tmp_path, source, *original, name="original")
    plugins = Plugins([write_game(tmp_path, source, *port), original_file])
    failure = get_only_failure(plugins, against="original")
    assert failure.check == "equivalence"
    assert failure.message.startswith("plugin sample.py: ")
    assert failure.message.endswith(message)
