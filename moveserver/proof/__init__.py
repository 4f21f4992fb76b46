"""Long solves: a top tree of subproblems, which is checkpointed, distributed and verified."""
