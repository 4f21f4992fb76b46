"""Solve a game with cycles or chance, from the graph of every state that one root can reach."""
