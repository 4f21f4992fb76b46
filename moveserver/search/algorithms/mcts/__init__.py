"""Monte Carlo tree search (MCTS), with RAVE, PUCT and proven results (MCTS-Solver)."""
