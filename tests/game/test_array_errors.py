"""A fault in array rules is reported at the line marked `# here`, and the server keeps running."""

import re

import pytest

from moveserver import Limits, Plugins
from tests.support.array_games import load_engine, write_plugin
from tests.support.server_process import filter_errors, parse_best_moves, run_script

FAULTS = {
    "index": (
        """
        def make_move(self, board, player, move):
            board[move] = player
            if np.count_nonzero(board) == 3:
                board[move[0], move[1] + 1] = player  # here
        """,
        "IndexError: index 3 is out of bounds",
    ),
    "exception in a generator": (
        """
        def generate_moves(self, board, player):
            yield from super().generate_moves(board, player)
            if np.count_nonzero(board) == 2:
                raise KeyError(f"at {player}")  # here
        """,
        "KeyError: 'at 1'",
    ),
    "assertion in a heuristic": (
        """
        def evaluate(self, board, player):
            assert board[1, 2] == 0, "the corner is taken"  # here
            return 0
        """,
        "AssertionError: the corner is taken",
    ),
    "index of varying length": (
        """
        def generate_moves(self, board, player):
            yield ()
            yield 1, 3 * board[1, 0] * player * player

        def make_move(self, board, player, move):
            if move:
                board[move] = 1  # here
        """,
        "IndexError: index 3 is out of bounds",
    ),
    "unassigned set": (
        """
        def evaluate(self, board, player):
            for row, _ in np.argwhere(board == 5):
                rows = {row}
            return len(rows) if board[1, 2] else 0  # here
        """,
        "UnboundLocalError",
    ),
    "unassigned integer": (
        """
        def evaluate(self, board, player):
            if board[1, 2] == 0 and (bonus := abs(player)):
                bonus += 1
            return bonus  # here
        """,
        "UnboundLocalError",
    ),
    "heuristic without player": (
        """
        def evaluate(self, board):  # here
            return 0
        """,
        "takes 2 positional arguments but 3 were given",
    ),
    "division": (
        """
        def evaluate(self, board, player):
            return 1 // board[0, 0]  # here
        """,
        "divide by zero",
    ),
    "table index": (
        """
        steps = [[1], [1, 2]]

        def get_priority(self, board, player, move):
            return self.steps[move[0]][move[1]]  # here
        """,
        "IndexError: list index out of range",
    ),
    "too many moves": (
        """
        def generate_moves(self, board, player):  # here
            for index in range(10**9 if board[1, 2] else 6):
                yield index % 6 // 3, index % 3
        """,
        "too many moves.*4000",
    ),
    "infinite loop": (
        """
        def make_move(self, board, player, move):
            board[move] = player
            while board[1, 2] and board[0, 0]: pass  # here
        """,
        "a loop has not ended",
    ),
    "infinite recursion": (
        """
        def count(self, board, depth):  # here
            if not board[1, 2]:
                return depth
            return self.count(board, depth + 1)

        def evaluate(self, board, player):
            return self.count(board, 0)
        """,
        "RecursionError",
    ),
    "cell without a mark": (
        """
        def make_move(self, board, player, move):  # here
            board[move] = player * (1 + (move == (1, 2)))
        """,
        r"a cell holds -?2, but `marks` has marks only for \[-1, 0, 1\]",
    ),
    "cell that wraps": (
        """
        def make_move(self, board, player, move):  # here
            board[move] = 256 + player
        """,
        "a cell holds 257",
    ),
    "returned board": (
        """
        def make_move(self, board, player, move):  # here
            return board
        """,
        "expected None after mutating the board, or the next player",
    ),
    "player 0": (
        """
        def make_move(self, board, player, move):  # here
            board[move] = player
            return -player * (move != (1, 2))
        """,
        "make_move returned 0; expected",
    ),
    "boolean result": (
        """
        def get_result(self, board, player):  # here
            return board.all()
        """,
        "expected a number",
    ),
    "fractional margin": (
        """
        scoring = Scoring.MARGIN

        def get_result(self, board, player):  # here
            return 0.5 if board[1, 2] else None
        """,
        "returned 0.5; expected an integer",
    ),
    "forgotten return": (
        """
        def generate_moves(self, board, player):  # here
            moves = [0, 1]
        """,
        "generate_moves returned None; expected",
    ),
    "string move": (
        """
        def generate_moves(self, board, player):  # here
            yield "pass"
        """,
        r"integers or tuples of integers, or \(\) for a pass",
    ),
    "assignment to self": (
        """
        def make_move(self, board, player, move):
            self.last_move = move  # here
        """,
        "self.last_move is a constant in compiled code; use a local variable, or `variables`",
    ),
    "mutated list attribute": (
        """
        history = [0]

        def make_move(self, board, player, move):
            self.history.append(player)  # here
        """,
        "attributes and globals are constants",
    ),
    "try": (
        """
        def evaluate(self, board, player):
            try:  # here
                return board[2, 2]
            except IndexError:
                return 0
        """,
        "try is not supported; test the condition with if",
    ),
    "two types in a helper": (
        """
        def find(self, board):
            square = 0
            if board[0, 0]:
                square = (0, 0)
            return square  # here

        def evaluate(self, board, player):
            return 1 if self.find(board) == 0 else 0
        """,
        "Cannot unify .* for 'square'; give each variable.* a single type",
    ),
    "unsupported function": (
        """
        def evaluate(self, board, player):
            return len(board.tolist())  # here
        """,
        "Unknown attribute 'tolist'.*; write it with loops",
    ),
    "undeclared variable": (
        """
        variables = {"ko": 0}

        def make_move(self, board, player, move):
            board[move], board.kx = player, 1  # here
        """,
        "no attribute 'kx'; declare it in `variables`",
    ),
    "table of strings": (
        """
        names = ["a", "b"]

        def evaluate(self, board, player):
            return len(self.names[player])  # here
        """,
        "self.names cannot be compiled, as it holds values of type str",
    ),
    "variable in a game that has none": (
        """
        def make_move(self, board, player, move):
            board[move], board.ko = player, 1  # here
        """,
        "the board has no attribute 'ko'; declare it in `variables`",
    ),
    "misspelled method": (
        """
        def get_results(self, board, player):  # here
            return None
        """,
        r"nothing calls get_results; did you mean get_result\?",
    ),
    "mutated copy": (
        """
        def make_move(self, board, player, move):  # here
            board = board.copy()
            board[move] = player
        """,
        "no first move changes the board",
    ),
    "reserved name": (
        """
        def moves(self, board):  # here
            return []
        """,
        "ArrayGame uses the name `moves` itself; rename it",
    ),
}


@pytest.mark.parametrize(("class_body", "pattern"), FAULTS.values(), ids=FAULTS)
def test_a_fault_is_reported_with_its_line(tmp_path, class_body, pattern):
    path = write_plugin(tmp_path, class_body)
    [line] = [n for n, text in enumerate(path.read_text().splitlines(), 1) if "# here" in text]
    with pytest.raises(Exception) as error:
        load_engine(path, threads=2).search(Limits(depth=5))
    message = Plugins([path]).format_error(error.value)
    assert re.search(f"sample.py:{line}: .*{pattern}", message), message


def test_the_server_survives_a_fault(tmp_path):
    path = write_plugin(tmp_path, FAULTS["index"][0])
    script = "newgame sample\ngo depth 5\ngo perft 5\ngo solve\ngo depth 2\n"
    lines, _ = run_script(script, "--plugin", path)
    assert ["IndexError" in line for line in filter_errors(lines)] == [True] * 3
    assert parse_best_moves(lines) == ["(none)", "(none)", "a2"]


def test_a_second_search_reports_the_same_error(tmp_path):
    path = write_plugin(tmp_path, FAULTS["assignment to self"][0])
    lines, _ = run_script("newgame sample\ngo depth 1\ngo depth 1\n", "--plugin", path)
    first, second = filter_errors(lines)
    assert first == second


def test_an_edit_after_the_import_is_not_compiled(tmp_path):
    engine = load_engine(write_plugin(tmp_path, "def evaluate(self, board, player): return 1"))
    write_plugin(tmp_path, "def evaluate(self, board, player): return 20")
    with pytest.raises(Exception, match="the source of evaluate differs from the imported code"):
        engine.evaluate()
