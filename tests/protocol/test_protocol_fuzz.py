"""ProtocolModel-based tests and mutation fuzzing of a real server."""

import random
import re

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    precondition,
    rule,
    run_state_machine_as_test,
)

from moveserver import Plugins
from moveserver.game.notation import format_rows
from moveserver.game.position import GameConfig
from tests.support.server_process import Server, filter_errors, parse_best_moves

PLUGINS = Plugins()
SIZES = {"clobber": "3x3", "tictactoe": "3x3", "coloring": "3", "connect4": "4x4"}

SEED_POSITIONS = {
    "clobber": ["board BWB/WBW B moves a2b2", "fen PpP/1p1/P2 b - - 0 1 moves b2b3"],
    "tictactoe": ["board XX_/OO_/___ X moves c1", "fen 3/1P1/3[PPPPpppp] b 0 1 moves P@a1"],
    "coloring": ["board rg./.r./g.. r moves c1", "fen 3/1P1/3 b"],
    "connect4": ["board ____/____/O___/XX__ O moves 3", "fen 7/7/7/7/7/3P3 b moves P@d2 4"],
    "2048": ["board 2,2,0,0/0,0,0,0/0,0,0,0/0,0,0,4 player moves left 2@b2"],
}
SEED_COMMANDS = [
    "go depth 2 nodes 50 searchmoves a1 b1a1 1 up",
    "go nodes 50 wtime 50 btime 50 winc 1 binc 1 movestogo 3",
    "go solve fastest nodes 50",
    "go perft 1",
    "setoption name MultiPV value 2",
    "setoption name Move Overhead value 2",
    "newgame size=3x3 k=2 seed=1",
    "heuristic none",
    "algorithm alphabeta",
    "query result",
    "X O _\nB W _\nr g .\n0 0 2 0",
]
FRAGMENTS = [*' /,@[]=x-"0129BWXOPprg._\t\0é²٣\u2028', "moves", "131072", "9" * 5000, "\r", "//"]


@pytest.fixture(scope="module")
def server():
    with Server() as server:
        server.run_commands("setoption name Hash value 1")
        yield server


def test_command_sequences_match_the_model(server):
    class ProtocolModel(RuleBasedStateMachine):
        """Buffers commands, as a script does, until `check_moves` sends them all."""

        def __init__(self):
            super().__init__()
            self.commands = ["heuristic none", "algorithm auto"]
            self.expected, self.rejected = [], set()
            self.select_game("tictactoe")

        def add_valid_choice(self, command, *kinds):
            self.commands.append(command)
            self.rejected -= set(kinds)

        @rule(game=st.sampled_from(list(SIZES)))
        def select_game(self, game):
            self.start = GameConfig(PLUGINS.get_game(game), {"size": SIZES[game]}).create_position()
            self.position = self.start
            self.add_valid_choice(f"newgame {game} size={SIZES[game]}", "newgame", "position")

        @rule(command=st.sampled_from(["newgame", "ucinewgame", "uginewgame"]))
        def restart_game(self, command):
            self.position = self.start
            self.add_valid_choice(command, "position")

        @rule(move_indexes=st.lists(st.integers(0, 20), max_size=10), as_board=st.booleans())
        def select_position(self, move_indexes, as_board):
            self.position, moves = self.start, []
            for index in move_indexes:
                if legal := self.position.legal_moves():
                    moves.append(legal[index % len(legal)])
                    self.position = self.position.after(moves[-1])
            game, state = self.position.game, self.position.state
            board = f"board {format_rows(game, state)} {game.side_name(state)}"
            move_list = " ".join(["startpos moves", *moves])
            self.add_valid_choice(f"position {board if as_board else move_list}", "position")

        @rule(command=st.sampled_from(["heuristic none", "algorithm auto", "algorithm minimax"]))
        def select_search_option(self, command):
            self.add_valid_choice(command, command.split()[0])

        @rule(kind=st.sampled_from(["newgame", "position", "heuristic", "algorithm"]))
        def add_invalid_choice(self, kind):
            self.commands.append(f"{kind} nosuch")
            self.rejected.add(kind)

        @rule(command=st.sampled_from(["stop", "isready", "d", "", "invalid", "go perft 2", "uci"]))
        def add_neutral_command(self, command):
            self.commands.append(command)

        @rule(limits=st.sampled_from(["depth 2", "nodes 9", "solve nodes 999", "infinite\nstop"]))
        def start_search(self, limits):
            self.commands.append(f"go {limits}")
            self.expected.append((not self.rejected and self.position.legal_moves()) or ["(none)"])

        @precondition(lambda self: self.expected)
        @rule()
        def check_moves(self):
            best_moves = parse_best_moves(server.run_commands(*self.commands))
            for move, legal in zip(best_moves, self.expected, strict=True):
                assert move in legal
            self.commands, self.expected = [], []

        def teardown(self):
            self.check_moves()

    run_state_machine_as_test(
        ProtocolModel, settings=settings(stateful_step_count=20, max_examples=40)
    )


def mutate_text(text, rng):
    for _ in range(rng.randint(0, 3)):
        offset = rng.randrange(len(text) + 1)
        fragment = rng.choice([*FRAGMENTS, "", text[offset : offset + 4] * rng.choice([2, 30])])
        text = text[:offset] + fragment + text[offset + rng.randint(0, 2) :]
    return text


@pytest.mark.parametrize("game", SEED_POSITIONS)
def test_mutated_input_is_accepted_or_rejected_cleanly(server, game):
    rng = random.Random(game)
    search_count = 0
    for _ in range(150):
        position = "position " + mutate_text(rng.choice(SEED_POSITIONS[game]), rng)
        reset = (f"newgame {game}", "heuristic none", "algorithm auto")
        lines = server.run_commands(*reset, position, "legal", "go depth 2")
        [move] = parse_best_moves(lines)
        [legal] = [line.split()[1:] for line in lines if line.startswith("legal")]
        assert move in legal or (move == "(none)" and (filter_errors(lines) or not legal)), position
        search_count += move in legal

        command = mutate_text(rng.choice(SEED_COMMANDS), rng)
        lines += server.run_commands(command, "stop")
        # Validation errors are expected. An exception's class name indicates a missing check.
        assert not re.search(r"[a-z]Error\b", "\n".join(lines)), (position, command)
    assert search_count > 20
