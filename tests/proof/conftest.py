from dataclasses import replace

import pytest

from moveserver.proof import subproblems
from moveserver.search.context import SearchContext


@pytest.fixture(scope="module")
def node_limit():
    """Replace the timeout of a subproblem with `node_limit[0]`, so that splits are reproducible."""
    limit = [50]

    def create_context(pool, position, limits, thread_count):
        if limits.movetime is not None:
            limits = replace(limits, movetime=None, nodes=limit[0])
        return SearchContext(pool, position, limits, thread_count)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(subproblems, "SearchContext", create_context)
        yield limit
