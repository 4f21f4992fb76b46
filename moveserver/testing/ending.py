"""Check that playouts end, and that their cycles obey the history rules."""

from itertools import islice, pairwise

from moveserver.errors import quote
from moveserver.game.base import AnyGame
from moveserver.testing.cycles import CycleDetector
from moveserver.testing.playouts import Node, generate_breadth_first, get_move_name
from moveserver.testing.rules import assert_contract

_MAX_PLIES = 2000
_MAX_PLIES_OF_CYCLIC_GAME = 300
_MAX_CYCLE_SEARCH_NODES = 20_000
_MAX_CYCLE_SEARCH_PLIES = 20


class EndingChecker:
    """`cycles` receives the last move of every node that is checked."""

    def __init__(self, game: AnyGame, cycles: CycleDetector) -> None:
        self._game, self._cycles = game, cycles
        self._has_searched_for_cycle = False

    @property
    def max_plies(self) -> int:
        """The length at which a playout is truncated."""
        return _MAX_PLIES_OF_CYCLIC_GAME if self._permits_long_playouts else _MAX_PLIES

    def check_node(self, node: Node) -> None:
        game = self._game
        if game.has_history_rules:
            self._cycles.add_last_move(node)
        if not game.has_chance or game.defines_rule("is_progress"):
            _check_cycle(node)
        if node.depth >= _MAX_PLIES:
            message = f"the game has not ended in {_MAX_PLIES} plies"
            if game.has_history_rules:
                self._search_for_cycle(node)
                message += ", and no state repeats; if one can, set repetition_limit in the class"
            assert_contract(self._permits_long_playouts, game.get_rule("play"), message)

    @property
    def _permits_long_playouts(self) -> bool:
        """The default `repetition_limit` is no evidence: an unbounded counter has it too."""
        game = self._game
        is_declared = game.defines_rule("repetition_limit") and game.repetition_limit is not None
        return is_declared or self._cycles.has_cycle

    def _search_for_cycle(self, node: Node) -> None:
        """Random moves rarely close a cycle if the branching factor is large."""
        if not self._has_searched_for_cycle:
            self._has_searched_for_cycle = True
            for descendant in islice(generate_breadth_first(node), _MAX_CYCLE_SEARCH_NODES):
                self._cycles.add_last_move(descendant)
                is_too_deep = descendant.depth > node.depth + _MAX_CYCLE_SEARCH_PLIES
                if self._cycles.has_cycle or is_too_deep:
                    break


def _check_cycle(node: Node) -> None:
    """Check the moves since the previous occurrence of the state, if there is one."""
    if not (start := node.previous_occurrence):
        return
    game = node.game
    message = "a position repeats, but repetition_limit and no_progress_limit are None"
    assert_contract(game.has_chance or game.has_history_rules, game.get_rule("play"), message)
    for parent, child in pairwise(node.get_path()[start.depth :]):
        name = quote(get_move_name(game, child.move))
        subject = f"the position after ply {start.depth} repeats across {name}"
        points = 0 if game.has_chance else game.points(parent.state, child.move)
        message = f"{subject}, for which points returned {points}; a cycle must earn no points"
        assert_contract(not points, game.get_rule("points"), message)
        is_progress = game.is_progress(parent.state, child.move)
        message = f"{subject}, for which is_progress is true; a progress move must be irreversible"
        assert_contract(not is_progress, game.get_rule("is_progress"), message)
