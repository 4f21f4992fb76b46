"""Clearing the table, whether or not it still logs its written buckets."""

import pytest

from moveserver import Engine, Limits
from moveserver.search.transposition_table import _MAX_DIRTY_COUNT


@pytest.mark.parametrize("threads", [1, 2])
@pytest.mark.parametrize(("depth", "fills_log"), [(6, False), (15, True)])
def test_clear_hash_empties_every_slot(depth, fills_log, threads):
    engine = Engine("connect4", heuristic="threats", hash_mb=16, threads=threads)
    table = engine.pool.table
    engine.search(Limits(depth=depth))
    assert table._slots.any()
    assert threads > 1 or (table.view.dirty_count[0] == _MAX_DIRTY_COUNT) == fills_log
    engine.clear_hash()
    assert not table._slots.any() and not table.view.dirty_filter.any()
