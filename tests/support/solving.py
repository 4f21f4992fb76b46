"""Check the solver, and a game's exact knowledge, against the oracle."""

from moveserver import Engine, Limits
from moveserver.game.vtable import Facts
from moveserver.search.solver import easy, mtd
from tests.support.oracle import WIN, get_sign


def create_parallel_engine(game, monkeypatch, **settings):
    """Return an engine whose helper thread starts without a delay."""
    monkeypatch.setattr(mtd, "_HELPER_START_DELAY", 0)
    monkeypatch.setattr(easy, "_MAX_NODES", 0)
    return Engine(game, hash_mb=1, threads=2, **settings)


def check_solving(engine, oracle):
    """Solve the engine's position in every mode, with one transposition table."""
    position = engine.position
    for fastest in (False, True, False):
        scores = oracle.compute_move_scores(position, fastest=fastest)
        best = max(scores.values())
        result = engine.search(Limits(solve=True, fastest=fastest, ties=True))
        assert [(line.moves[0], line.score) for line in result.lines] == [
            (move, score) for move, score in scores.items() if score == best
        ]
        assert result.outcome == ("draw", "win", "loss")[get_sign(best)]

        result = engine.search(Limits(solve=True, fastest=fastest, lines=3))
        assert [line.score for line in result.lines] == sorted(scores.values(), reverse=True)[:3]
        assert len({line.moves[0] for line in result.lines}) == len(result.lines)
        for line in result.lines:
            assert scores[line.moves[0]] == line.score
            for index in range(1, len(line.moves)):
                descendant = position.after(*line.moves[:index])
                expected = oracle.compute_move_scores(descendant, fastest=fastest)
                assert expected[line.moves[index]] == max(expected.values())


def check_knowledge(oracle, state, targets, scores_by_key):
    """`study` bounds the score, a key determines the score, and a best move is a candidate."""
    game, score = oracle.game, oracle.compute_score(state)
    game.load_knowledge()
    for target in targets:
        facts = Facts(lower=1 - WIN, upper=WIN - 1, target=target)
        game.vtable.study.call(game.setup, state, facts)
        assert facts.lower <= score <= facts.upper
        if facts.key:
            assert scores_by_key.setdefault(facts.key, score) == score
    moves, priorities = game._move_buffer_type(), game._move_buffer_type()
    count = game.vtable.candidates.call(game.setup, state, moves, priorities)
    assert set(moves[:count]) <= set(game.moves(state))
    assert max(oracle.compute_move_score(state, move) for move in moves[:count]) == score
