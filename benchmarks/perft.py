"""Compare the speed of perft with Fairy-Stockfish's, both through UCI."""

import argparse

from harness import Server

CASES = [
    ("clobber", "", 5),
    ("clobber", "b1a1 c3c4 d5e5", 6),
    ("clobber10", "", 4),
    ("breakthrough", "", 6),
    ("breakthrough", "b2c3 g7g6 c3c4 c7b6 c4c5 f7e6 g2h3 e6e5 h3h4 e5e4", 6),
]


def time_perft(server, variant, moves, depth):
    server.send_and_sync(f"setoption name UCI_Variant value {variant}")
    server.send_and_sync(f"position startpos moves {moves}")
    seconds, lines = min(server.time_commands(f"go perft {depth}", until="Nodes") for _ in range(2))
    return seconds, int(lines[-1].split()[-1])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peer", default="fairy-stockfish", metavar="COMMAND")
    with Server() as server, Server([parser.parse_args().peer]) as peer:
        for case in CASES:
            seconds, leaf_count = time_perft(server, *case)
            peer_seconds, expected_count = time_perft(peer, *case)
            assert leaf_count == expected_count, f"{leaf_count} leaves, expected {expected_count}"
            print(
                f"{case}: {leaf_count:,} leaves, {leaf_count / seconds / 1e6:.0f} M/s against "
                f"{leaf_count / peer_seconds / 1e6:.0f} M/s ({peer_seconds / seconds:.1f}x)"
            )


if __name__ == "__main__":
    main()
