"""Games whose positions repeat: generated graphs in two tiers of rules, morris, and Pig."""

import random
from functools import cache
from itertools import product
from typing import NamedTuple

import numpy as np
from hypothesis import strategies as st

from moveserver import CHANCE, FIRST, ArrayGame, Game, GameSpec, Heuristic, Scoring, hookimpl
from moveserver.compiled import (
    OVER,
    CompiledGame,
    CompiledRules,
    Int32s,
    Int64s,
    State,
    Struct,
    native,
)
from tests.support.engines import create_engine

MAX_MOVES = 3


class Edge(NamedTuple):
    child: int
    points: int = 0
    is_progress: bool = False
    is_tactical: bool = False
    weight: int = 1


class Node(NamedTuple):
    turn: int
    edges: tuple[Edge, ...]
    value: int = 0
    """The result if there is no edge, and otherwise the heuristic's value."""


class Rules(NamedTuple):
    """Node 0 is the start."""

    nodes: tuple[Node, ...]
    scoring: Scoring = Scoring.WIN_LOSS
    repetition_limit: int | None = 3
    no_progress_limit: int | None = None
    has_repetition_result: bool = False
    has_tactical_moves: bool = False


def generate_rules(seed, max_nodes=14, has_chance=False, has_points=True, **options):
    """Nodes are in stages. A cycle stays in one, so only an edge that leaves it earns points."""
    rng = random.Random(seed)
    count, back_probability = rng.randint(3, max_nodes), rng.choice([0.05, 0.2, 0.5])
    stages = sorted(rng.randrange(rng.choice([1, 3])) for _ in range(count))
    is_margin, nodes = options.get("scoring") is Scoring.MARGIN, []
    for index in range(count):
        edges = []
        is_terminal = index == count - 1 or (index and rng.random() < 0.15)
        for _ in range(0 if is_terminal else rng.randint(1, MAX_MOVES)):
            if rng.random() < back_probability:
                child = rng.randint(stages.index(stages[index]), index)
            else:
                child = min(index + rng.randint(1, 5), count - 1)
            leaves_stage = stages[child] > stages[index]
            points = rng.randint(-3, 3) * (is_margin and has_points and leaves_stage)
            is_progress = leaves_stage and rng.random() < 0.7
            edges.append(Edge(child, points, is_progress, rng.random() < 0.3, rng.randint(1, 4)))
        turn = CHANCE if has_chance and index and edges and rng.random() < 0.4 else rng.randrange(2)
        nodes.append(Node(turn, tuple(edges), rng.randint(-9, 9) if edges else rng.randint(-3, 3)))
    return Rules(tuple(nodes), **options)


def generated_rules(**overrides):
    """A Hypothesis strategy. Half of its games declare nothing, and so have the default rule."""
    declared = st.fixed_dictionaries(
        {
            "repetition_limit": st.sampled_from([3, 2, 4]),
            "no_progress_limit": st.sampled_from([None, 2, 3, 5, 8]),
            "has_repetition_result": st.sampled_from([False, False, True]),
            "has_tactical_moves": st.booleans(),
        }
    )
    return st.builds(
        lambda seed, scoring, options: generate_rules(seed, scoring=scoring, **options | overrides),
        st.integers(0, 10**9),
        st.sampled_from([Scoring.WIN_LOSS, Scoring.MARGIN]),
        st.just({}) | declared,
    )


class GraphGame(Game):
    def start(self):
        return 0

    def turn(self, state):
        return self.nodes[state].turn

    def moves(self, state):
        return list(range(len(self.nodes[state].edges)))

    def play(self, state, move):
        return self.nodes[state].edges[move].child

    def points(self, state, move):
        return self.nodes[state].edges[move].points

    def weight(self, state, move):
        return self.nodes[state].edges[move].weight

    def result(self, state):
        return self.nodes[state].value

    def get_node(self, state):
        return self.nodes[state]

    def view(self, state):
        return self.get_node(state)


class GraphSetup(Struct):
    nodes: Int64s
    """For each node: its turn, its edge count and its value."""
    edges: Int64s


class GraphState(State):
    node: int


@native
def get_edge(setup: GraphSetup, state: GraphState, move: int) -> Int64s:
    return setup.edges + 5 * (MAX_MOVES * state.node + move)


def list_moves(setup: GraphSetup, state: GraphState, out: Int32s) -> int:
    for move in range(MAX_MOVES):
        out[move] = move
    return setup.nodes[3 * state.node + 1]


def play_move(setup: GraphSetup, state: GraphState, move: int, child: GraphState) -> int:
    child.node = node = get_edge(setup, state, move)[0]
    child.turn = setup.nodes[3 * node] + (0 if setup.nodes[3 * node + 1] else OVER)
    return get_edge(setup, state, move)[1]


@native
def get_value(setup: GraphSetup, state: GraphState) -> int:
    return setup.nodes[3 * state.node + 2]


def is_progress(setup: GraphSetup, state: GraphState, move: int) -> int:
    return get_edge(setup, state, move)[2]


def is_tactical(setup: GraphSetup, state: GraphState, move: int) -> int:
    return get_edge(setup, state, move)[3]


def get_weight(setup: GraphSetup, state: GraphState, move: int) -> int:
    return get_edge(setup, state, move)[4]


class CompiledGraphGame(CompiledGame):
    def __init__(self, predicates):
        edges = np.zeros((len(self.nodes), MAX_MOVES, len(Edge._fields)), np.int64)
        for index, node in enumerate(self.nodes):
            for move, edge in enumerate(node.edges):
                edges[index, move] = edge
        nodes = np.array([(node.turn, len(node.edges), node.value) for node in self.nodes])
        rules = CompiledRules(
            state=GraphState,
            moves=list_moves,
            play=play_move,
            result=get_value,
            weight=get_weight,
            **predicates,
        )
        super().__init__(rules, GraphSetup(nodes=nodes, edges=edges), MAX_MOVES)

    def start(self):
        return self.pack(turn=self.nodes[0].turn)

    def get_node(self, state):
        return self.nodes[self.unpack(state).node]


def create_graph_game(rules, is_compiled):
    members = {
        "nodes": rules.nodes,
        "scoring": rules.scoring,
        "has_chance": any(node.turn == CHANCE for node in rules.nodes),
        "repetition_limit": rules.repetition_limit,
        "no_progress_limit": rules.no_progress_limit,
    }
    if rules.has_repetition_result:
        members["repetition_result"] = lambda game, state: game.get_node(state).value % 3 - 1
    is_defined = {"is_progress": rules.no_progress_limit, "is_tactical": rules.has_tactical_moves}
    names = [name for name in is_defined if is_defined[name]]
    if is_compiled:
        return type("Graph", (CompiledGraphGame,), members)(
            {each: globals()[each] for each in names}
        )
    for name in names:
        members[name] = lambda game, state, move, name=name: getattr(
            game.nodes[state].edges[move], name
        )
    return type("Graph", (GraphGame,), members)()


@cache
def _get_graph_engine(is_compiled):
    """The list holds the game that the engine's next configuration gets."""
    games = [create_graph_game(generate_rules(0), is_compiled)]
    spec = GameSpec("graph", lambda number: games[0], settings={"number": "0"})
    heuristic = Heuristic("value", "graph", get_value if is_compiled else lambda node: node.value)
    return create_engine("graph", [heuristic], [spec]), games


def start_graph_game(rules, is_compiled=False, algorithm="auto", threads=1):
    engine, games = _get_graph_engine(is_compiled)
    games[0] = create_graph_game(rules, is_compiled)
    engine.new_game(number=int(engine.config.settings.get("number", 0)) + 1)
    engine.set_algorithm(algorithm)
    engine.set_threads(threads)
    return engine


class Morris(ArrayGame):
    """Three men's morris: each side places three pieces, then slides them along the lines."""

    rows = columns = 3

    def __init__(self, diagonals):
        self.has_diagonals = diagonals == "yes"

    def generate_moves(self, board, player):
        for row, column in np.argwhere(board == 0):
            if np.sum(board == player) < 3:
                yield row, column
                continue
            for r, c in np.argwhere(board == player):
                is_diagonal = self.has_diagonals and (r + c) % 2 == 0
                if max(abs(r - row), abs(c - column)) == 1 and (
                    r == row or c == column or is_diagonal
                ):
                    yield r, c, row, column

    def make_move(self, board, player, move):
        board[move[0], move[1]] = 0
        board[move[-2], move[-1]] = player

    def is_win_at(self, board, row, column):
        piece = board[row, column]
        if np.all(board[row] == piece) or np.all(board[:, column] == piece):
            return True
        if not self.has_diagonals or board[1, 1] != piece:
            return False
        return board[0, 0] == piece == board[2, 2] or board[0, 2] == piece == board[2, 0]


class InterpretedMorris(Morris):
    is_interpreted = True


class Pig(Game):
    """A state is the two scores, the turn's total, the player, and whether the die is due."""

    has_chance = True

    def __init__(self, goal):
        self.goal = int(goal)

    def start(self):
        return (0, 0), 0, FIRST, False

    def turn(self, state):
        return CHANCE if state[3] else state[2]

    def moves(self, state):
        scores, total, player, is_rolling = state
        if scores[player] + total >= self.goal:
            return []
        return [1, 2, 3, 4, 5, 6] if is_rolling else ["hold", "roll"]

    def play(self, state, move):
        scores, total, player, _ = state
        if move == "roll":
            return scores, total, player, True
        if move == "hold":
            scores = tuple(score + total * (side == player) for side, score in enumerate(scores))
        return (
            (scores, 0, 1 - player, False)
            if move in ("hold", 1)
            else (scores, total + move, player, False)
        )

    def result(self, state):
        return 1


def compute_pig_win_probability(goal):
    """Value iteration on the usual equations of (own score, other score, turn total)."""
    states = [each for each in product(range(goal), repeat=3) if each[0] + each[2] < goal]
    wins = dict.fromkeys(states, 0.5)
    for _ in range(200):
        for own, other, total in reversed(states):
            rolls = sum(wins.get((own, other, total + pips), 1) for pips in range(2, 7))
            roll = (1 - wins[other, own, 0] + rolls) / 6
            wins[own, other, total] = max(roll, 1 - wins[other, own + total, 0])
    return wins[0, 0, 0]


SPECS = [
    GameSpec("morris", Morris, settings={"diagonals": "yes"}),
    GameSpec("plainmorris", InterpretedMorris, settings={"diagonals": "yes"}),
    GameSpec("pig", Pig, settings={"goal": "10"}),
]


@hookimpl
def moveserver_games():
    return SPECS
