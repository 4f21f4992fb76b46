"""Small plain-Python games that use the optional members of `GridGame`, and position text."""

from itertools import count, product

from moveserver import FIRST, SECOND, Game, GameSpec, GridGame, Scoring, hookimpl, parse_size


class BoardGame(GridGame):
    """A state is the rows and the turn. A move is its name and the (square, mark) pairs to set."""

    def __init__(self, size="4x4"):
        self.columns, self.rows = parse_size(size)
        self.squares = list(product(range(self.rows), range(self.columns)))

    def start(self):
        rows, columns = range(self.rows), range(self.columns)
        return tuple(tuple(self.get_start_mark(r, c) for c in columns) for r in rows), FIRST

    def get_start_mark(self, row, column):
        return self.marks[0]

    def turn(self, state):
        return state[1]

    def moves(self, state):
        cells = {(row, column): state[0][row][column] for row, column in self.squares}
        return [
            (name, tuple(changes.items())) for name, changes in self.generate_moves(cells, state[1])
        ]

    def play(self, state, move):
        rows = list(map(list, state[0]))
        for (row, column), mark in move[1]:
            rows[row][column] = mark
        return tuple(map(tuple, rows)), 1 - state[1]

    def result(self, state):
        return -1

    def move_name(self, move):
        return move[0]

    def board(self, state):
        return state[0]

    def from_board(self, rows, side):
        return rows, side or FIRST


class PawnGame(BoardGame):
    """The moves of Breakthrough."""

    def get_start_mark(self, row, column):
        return "O" if row < 2 else "X" if row >= self.rows - 2 else "_"

    def generate_moves(self, cells, side):
        mark = self.sides[side]
        for (row, column), step in product(self.squares, (-1, 0, 1)):
            target = row + (1 if side else -1), column + step
            is_allowed = cells.get(target) in ("_", self.sides[1 - side] if step else "_")
            if cells[row, column] == mark and is_allowed:
                name = self.square_name((row, column)) + self.square_name(target)
                yield name, {(row, column): "_", target: mark}


class FlipGame(BoardGame):
    """The moves of Othello."""

    ranks_from_top, shape = True, "disc"
    colors = ("#1f7a4a", "#1f2229", "#f5f1e8")

    def get_start_mark(self, row, column):
        is_central = {row - self.rows // 2, column - self.columns // 2} <= {-1, 0}
        return "OX"[(row + column) % 2] if is_central else "_"

    def generate_moves(self, cells, side):
        placements = list(self.generate_placements(cells, side))
        is_pass = not placements and any(self.generate_placements(cells, 1 - side))
        return [("pass", {})] if is_pass else placements

    def generate_placements(self, cells, side):
        for row, column in (square for square in self.squares if cells[square] == "_"):
            flips = []
            for down, across in product((-1, 0, 1), repeat=2):
                ray, line = ((row + n * down, column + n * across) for n in count(1)), []
                while cells.get(square := next(ray)) == self.sides[1 - side]:
                    line.append(square)
                flips += line if cells.get(square) == self.sides[side] else []
            if flips:
                changes = dict.fromkeys([(row, column), *flips], self.sides[side])
                yield self.square_name((row, column)), changes


class HexagonGame(BoardGame):
    """Fill a rhombus. The second player may `swap` the color of the first stone."""

    ranks_from_top = is_hexagonal = has_goal_edges = True
    colors, shape = ("#d9b877", "#c8372d", "#2a62c9"), "disc"

    def generate_moves(self, cells, side):
        stones = [square for square in self.squares if cells[square] != "_"]
        if side == SECOND and [cells[square] for square in stones] == ["X"]:
            yield "swap", {stones[0]: "O"}
        for square in (square for square in self.squares if cells[square] == "_"):
            yield self.square_name(square), {square: self.sides[side]}


class JumpGame(BoardGame):
    """Checkers on numbered squares. Men step forward and are crowned; kings only capture."""

    marks, piece_types = ("_", "b", "w", "B", "W"), 2
    is_checkered, shape = True, "disc"
    colors = ("#8a5a36", "#1f2229", "#f5f1e8")

    def square_name(self, square):
        row, column = square
        return str((row * self.columns + column) // 2 + 1) if (row + column) % 2 else ""

    def get_start_mark(self, row, column):
        depth = self.rows // 2 - 1
        mark = "b" if row < depth else "w" if row >= self.rows - depth else "_"
        return mark if (row + column) % 2 else "_"

    def generate_moves(self, cells, side):
        for square, mark in cells.items():
            if mark.lower() == self.sides[side]:
                yield from self.generate_jumps(cells, [square], mark, {square: "_"})
            for across in (-1, 1) if mark == self.sides[side] else ():
                target = square[0] + (-1 if side else 1), square[1] + across
                if cells.get(target) == "_":
                    name = "-".join(map(self.square_name, (square, target)))
                    is_crowned = target[0] in (0, self.rows - 1)
                    yield name, {square: "_", target: mark.upper() if is_crowned else mark}

    def generate_jumps(self, cells, path, mark, changes):
        (row, column), board, is_last = path[-1], cells | changes, True
        for down, across in product((-1, 1), repeat=2):
            over, target = (row + down, column + across), (row + 2 * down, column + 2 * across)
            if board.get(target) == "_" and board[over].lower() not in ("_", mark.lower()):
                is_last = False
                yield from self.generate_jumps(cells, [*path, target], mark, changes | {over: "_"})
        if is_last and len(path) > 1:
            yield "x".join(map(self.square_name, path)), changes | {path[-1]: mark}


class LetterGame(BoardGame):
    """Place any of three piece types. `#` is a neutral mark."""

    marks, piece_types = ("_", "P", "p", "N", "n", "K", "k", "#"), 3
    colors, shape = ("#2f3a4c", "#5cc8ff", "#ffb454", "#808080"), "disc"
    has_goal_edges = True

    def generate_moves(self, cells, side):
        for square, mark in product(self.squares, self.marks[1 + side : 7 : 2]):
            if cells[square] == "_":
                yield f"{mark.upper()}@{self.square_name(square)}", {square: mark}


class PitGame(BoardGame):
    """Empty one pit of a row, for a point per seed. No cell has an owner."""

    marks, piece_types = tuple(map(str, range(49))), 0
    scoring = Scoring.MARGIN

    def square_name(self, square):
        return "abcdefghijklmnopqrstuvwxyz"[square[1]]

    def get_start_mark(self, row, column):
        return str(4 * column % 49)

    def generate_moves(self, cells, side):
        return [(self.square_name(pit), {pit: "0"}) for pit in self.squares if cells[pit] != "0"]

    def points(self, state, move):
        [((row, column), _)] = move[1]
        return int(state[0][row][column])

    def result(self, state):
        return 0


class CustomFenGame(HexagonGame):
    """A grid game whose FEN is the side, then the rows in brackets."""

    def format_position(self, state):
        return f"{self.side_name(state)} [{'|'.join(map(''.join, state[0]))}]"

    def parse_position(self, text):
        side, rows = text.split()
        return tuple(map(tuple, rows.strip("[]").split("|"))), self.sides.index(side)


class HeapGame(Game):
    """Take one or two counters. The position text is the count and the side, as in `7 first`."""

    def start(self):
        return 7, FIRST

    def turn(self, state):
        return state[1]

    def moves(self, state):
        return range(1, min(state[0], 2) + 1)

    def play(self, state, move):
        return state[0] - move, 1 - state[1]

    def result(self, state):
        return -1

    def format_position(self, state):
        return f"{state[0]} {self.side_name(state)}"

    def parse_position(self, text):
        counter_count, side = text.split()
        if side not in self.sides:
            raise ValueError("the side must be first or second")
        return int(counter_count), self.sides.index(side)


@hookimpl
def moveserver_games():
    return [
        GameSpec("pawns", PawnGame, settings={"size": "8x8"}, variants={"pawns": {}}),
        GameSpec("flips", FlipGame, settings={"size": "4x4"}),
        GameSpec("hexagons", HexagonGame, settings={"size": "3x3"}),
        GameSpec("jumps", JumpGame, settings={"size": "8x8"}),
        GameSpec("letters", LetterGame, settings={"size": "3x2"}),
        GameSpec("pits", PitGame, settings={"size": "6x1"}),
        GameSpec("customfen", CustomFenGame, settings={"size": "2x2"}, variants={"customfen": {}}),
        GameSpec("heap", HeapGame),
    ]
