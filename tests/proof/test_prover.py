"""Proof trees on generated games, against minimax."""

from hypothesis import assume, given
from hypothesis import strategies as st

from moveserver import Limits
from moveserver.jobs import Jobs
from moveserver.proof.checkpoint import Checkpoint
from moveserver.proof.problem import Problem
from moveserver.proof.prover import list_goals, run_proof, select_test
from moveserver.proof.subproblems import SolverOptions
from moveserver.proof.tree import Entry
from moveserver.proof.verification import list_leaves, solve_leaves
from tests.support.cyclic_games import generated_rules, start_graph_game
from tests.support.engines import create_engine
from tests.support.oracle import PROVEN, Oracle, get_sign
from tests.support.random_games import random_games

OPTIONS = SolverOptions(hash_mb=1, threads=1)


def check_proof(engine, moves, fastest, scores):
    """`scores` has the public score of each move after `moves`."""
    problem = Problem(engine.config.spec.name, engine.config.settings, None, moves, fastest)
    jobs, best = Jobs(plugins=engine.plugins), max(scores.values())
    with (
        Checkpoint.open(None, problem, engine.plugins) as proof,
        Checkpoint.open(None, problem, engine.plugins) as log,
    ):
        list(run_proof(proof, jobs, OPTIONS, all_moves=True))
        best_moves = proof.tree.list_root_moves(True)
        assert proof.tree.score == (get_sign(best) if abs(best) == PROVEN else best)
        assert best_moves == [move for move in scores if scores[move] == best]
        assert next(proof.tree.generate_line()) in best_moves
        leaves = list_leaves(proof)
        assert len(list(solve_leaves(leaves, proof, log, jobs, OPTIONS))) == len(leaves)


@given(
    random_games(max_states=14), st.booleans(), st.sampled_from([1, 4, 12, 1000]), st.integers(0, 1)
)
def test_proofs_match_minimax_and_verify(node_limit, dag, fastest, nodes, ply_count):
    engine, node_limit[0] = create_engine("dag", **dag), nodes
    moves = tuple(engine.position.legal_moves()[:ply_count])
    position = engine.position.after(*moves)
    assume(not position.is_over)
    scores = Oracle(engine.game).compute_move_scores(position, fastest=fastest)
    check_proof(engine, moves, fastest, scores)


@given(generated_rules(max_nodes=7), st.booleans(), st.sampled_from([4, 1000]))
def test_proofs_with_cycles_match_the_solver(node_limit, rules, fastest, nodes):
    engine, node_limit[0] = start_graph_game(rules), nodes
    assume(not engine.position.is_over)
    result = engine.search(Limits(solve=True, fastest=fastest, lines=3))
    assume(result.outcome)
    scores = {line.moves[0]: line.score for line in result.lines}
    check_proof(engine, (), fastest, {move: scores[move] for move in engine.position.legal_moves()})


def test_a_second_worker_takes_the_move_that_is_likeliest_to_be_needed():
    problem = Problem("tictactoe", {}, None, (), fastest=False)
    with Checkpoint.open(None, problem, Jobs().plugins) as proof:
        tree = proof.tree
        tree.add_entry(Entry((), order=("b2", "a1")))
        tree.add_entry(Entry(("b2",), order=("a1", "a2", "a3", "b1")))
        assert select_test(list_goals(tree, False), set()).node.moves == ("b2", "a1")
        for reply in ("a1", "a2"):  # b2 now looks like a win, which needs every reply refuted
            tree.add_entry(Entry(("b2", reply), at_least=1))
        assert select_test(list_goals(tree, False), {("b2", "a3")}).node.moves == ("b2", "b1")
