"""Train an n-tuple network by self-play, from a game's rules alone."""
