"""Engines with test plugins, and the assertion that a search equals the oracle."""

from functools import cache
from types import SimpleNamespace

from moveserver import Engine, Limits, Plugins, Position, hookimpl
from moveserver.search.transposition_table import TranspositionTable
from tests.support.oracle import Oracle
from tests.support.random_games import RandomDagPlugin

TINY_TABLE_BYTES = 128


def create_engine(game, heuristics=(), specs=(), algorithms=(), **options):
    """Return an engine that also has the `dag` game, and the plugin items that are passed."""
    plugins = Plugins()
    plugins.add(RandomDagPlugin(), "dag")
    hooks = SimpleNamespace(
        moveserver_games=hookimpl(lambda: list(specs)),
        moveserver_heuristics=hookimpl(lambda: list(heuristics)),
        moveserver_algorithms=hookimpl(lambda: list(algorithms)),
    )
    plugins.add(hooks, "test")
    return Engine(game, plugins=plugins, **{"hash_mb": 1} | options)


get_shared_engine = cache(create_engine)


def start_game(game, heuristic, algorithm="auto", *, tiny_table=False, threads=1, **settings):
    """Reset a shared engine, which is faster than creating one for each Hypothesis example."""
    engine = get_shared_engine(game, threads=threads)
    engine.set_hash(1)
    if tiny_table:
        engine._table = TranspositionTable(TINY_TABLE_BYTES)
    engine.new_game(game, **settings)
    engine.set_heuristic(heuristic)
    engine.set_algorithm(algorithm)
    return engine


@cache
def create_oracle(game, name, heuristic):
    """Return an oracle for the rules `game`, which evaluates with an engine that never searches."""
    engine = create_engine(name)
    engine.position = Position(game, game.start())
    engine.set_heuristic(heuristic)

    def evaluate(state):
        engine.position = Position(game, state)
        return engine.evaluate()

    return Oracle(game, evaluate)


def get_oracle(engine):
    return create_oracle(engine.game, engine.config.spec.name, engine.heuristic.name)


def assert_matches_oracle(engine, oracle, depth):
    """The score is the oracle's at `depth`, the move attains it, and the PV is legal."""
    expected = oracle.compute_move_scores(engine.position, depth)
    result = engine.search(Limits(depth=depth))
    assert result.score == max(expected.values()) == expected[result.move]
    assert result.depth == depth
    engine.position.after(*result.lines[0].moves)
