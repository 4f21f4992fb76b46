"""Scripted exchanges with a real server."""

import re
import shutil
from itertools import permutations

import pytest

from moveserver import Engine
from moveserver.protocol.command_queue import MAX_LINE_LENGTH
from moveserver.protocol.commands import BUILT_IN_COMMANDS
from tests.support.paths import DATA, ROOT
from tests.support.server_process import Server, filter_errors, parse_best_moves

REFERENCE = (ROOT / "protocol.md").read_text(encoding="utf-8")
MATE_IN_ONE = ("newgame tictactoe", "position board XX_/OO_/___ X")


def get_best_move(lines):
    """Return the move of the only search in `lines`, which must contain no error."""
    assert filter_errors(lines) == []
    [move] = parse_best_moves(lines)
    assert move != "(none)"
    return move


def parse_info_field(line, field):
    return int(re.search(rf" {field} (\d+)", line)[1])


@pytest.fixture(scope="module")
def shared_server():
    with Server() as server:
        server.run_commands("setoption name Hash value 1")
        yield server


@pytest.fixture
def server(shared_server):
    reset = ("newgame clobber", "heuristic mobility", "algorithm auto")
    assert shared_server.run_commands(*reset, "setoption name MultiPV value 1") == []
    return shared_server


def test_documented_exchanges_match():
    examples = re.findall(r"```exchange\n(.*?)```", REFERENCE, re.DOTALL)
    assert len(examples) > 10
    with Server() as server:
        for lines in map(str.splitlines, examples):
            output = server.run_commands(*[line[2:] for line in lines if line.startswith("> ")])
            expected = "\n".join(line for line in lines if not line.startswith("> "))
            pattern = ".*".join(map(re.escape, expected.split("…")))
            assert re.fullmatch(pattern, "\n".join(output)), (expected, output)


def test_help_and_the_reference_list_every_command(server):
    assert [line.split()[0] for line in server.run_commands("help")] == list(BUILT_IN_COMMANDS)
    assert [name for name in BUILT_IN_COMMANDS if f"`{name}" not in REFERENCE] == []


def test_info_lines_match_the_documented_format(server):
    *info_lines, bestmove = server.run_commands("go depth 3")
    pattern = r"info depth (\d) score cp -?\d+ nodes \d+ nps \d+ time \d+ pv (\w{4})(?: \w{4})*"
    matches = [re.fullmatch(pattern, line) for line in info_lines]
    assert (matches[0][1], matches[-1][1]) == ("1", "3")
    assert all(matches)
    assert bestmove == f"bestmove {matches[-1][2]}"


@pytest.mark.parametrize("limits", ["infinite", "solve infinite", "depth 1 infinite"])
def test_infinite_withholds_bestmove_until_stop(server, limits):
    server.run_commands(*MATE_IN_ONE, "stop")
    server.send(f"go {limits}")
    server.read_until("solved win" if "solve" in limits else "info depth")
    server.send("isready")
    assert parse_best_moves(server.read_until("readyok")) == []
    assert parse_best_moves(server.run_commands("stop")) == ["c3"]


@pytest.mark.parametrize("has_started", [False, True])
def test_isready_bypasses_the_queue_during_a_search(server, has_started):
    commands = ["go depth 500", "query p1turn", "isready"]
    if has_started:
        server.send(commands.pop(0))
        server.read_until("info depth")
    server.send(*commands)
    lines = server.read_until("readyok") + server.run_commands("stop")
    replies = [line.split()[0] for line in lines if not line.startswith("info depth")]
    assert replies == ["readyok", "bestmove", "response"]


def test_isready_after_bestmove_is_queued(server):
    for _ in range(100):
        server.send("go depth 1")
        server.read_until("bestmove")
        server.send("query p1turn", "isready")
        assert server.read_until("readyok") == ["response true", "readyok"]


def test_stop_applies_only_to_earlier_searches(server):
    lines = server.run_commands("go infinite", "go solve", "go perft 20", "stop", "go depth 5")
    assert set(parse_best_moves(lines)) <= set(Engine().position.legal_moves())
    assert len(parse_best_moves(lines)) == 3
    assert "solved unknown" in lines
    assert lines[lines.index("Nodes searched: 0") - 1].startswith("info string stopped")
    assert lines[-2].startswith("info depth 5 ")


@pytest.mark.parametrize(
    ("limits", "field", "maximum"),
    [
        ("wtime -5 btime -5", "depth", 1),
        ("wtime 0 btime 900000000", "depth", 1),
        ("p1time 0 p2time 900000000", "depth", 1),
        ("wtime 30 btime 30 movestogo 0", "time", 900),  # a search without limits takes 1000 ms
        ("movetime 0", "depth", 1),
        ("nodes 0", "depth", 1),
        ("depth 500 nodes 100", "nodes", 100),
        ("searchmoves b1a1 depth 2", "depth", 2),
    ],
)
def test_each_limit_is_enforced_and_gives_a_legal_move(server, limits, field, maximum):
    lines = server.run_commands(f"go {limits}")
    assert get_best_move(lines) in Engine().position.legal_moves()
    assert parse_info_field(lines[-2], field) <= maximum


@pytest.mark.parametrize("move", ["b1a1", "c4c3"])
def test_searchmoves_restricts_the_root(server, move):
    assert get_best_move(server.run_commands(f"go searchmoves {move} depth 2")) == move


def test_second_player_uses_btime_and_p2time(server):
    server.run_commands("position startpos moves b1a1")
    lines = server.run_commands("go wtime 900000000 btime 0", "go p1time 900000000 p2time 0")
    assert [line.split()[2] for line in lines if line.startswith("info")] == ["1", "1"]


@pytest.mark.parametrize(
    ("limits", "expected"),
    [
        ("depth", "depth must be"),
        ("depth 0", "from 1 to 500"),
        ("depth 501", "from 1 to 500"),
        ("movetime nan", "movetime must be"),
        ("nodes -1", "nodes must be"),
        ("fastest", "fastest requires solve"),
        ("ponder", "unknown limit 'ponder'"),
        ("searchmoves", "searchmoves requires"),
        ("searchmoves a1e6", "none of the searchmoves"),
    ],
)
def test_invalid_limits_give_an_error_and_no_move(server, limits, expected):
    error, move = server.run_commands(f"go {limits}")
    assert expected in filter_errors([error])[0]
    assert move == "bestmove (none)"


@pytest.mark.parametrize("limits", ["perft", "perft 0", "perft 2 depth 1"])
def test_invalid_perft_gives_only_an_error(server, limits):
    [line] = server.run_commands(f"go {limits}")
    assert filter_errors([line])


@pytest.mark.parametrize(
    ("invalid", "unrelated", "valid"),
    [
        ("position startpos moves a1e6", "heuristic mobility", "position startpos"),
        ("position", "algorithm auto", "ucinewgame"),
        ("position board BW/B B", "d", "B W"),
        ("position startpos" + " " * MAX_LINE_LENGTH, "d", "newgame"),
        ("B W" + " " * MAX_LINE_LENGTH, "d", "newgame"),
        ("B W Q\nB W _", "d", "newgame"),
        ("B W _\nQ Q Q", "d", "newgame"),
        ("B W\n" * 401, "d", "newgame"),
        ("newgame chess", "position startpos", "newgame clobber"),
        ("newgame clobber size=27x1", "newgame", "newgame size=4x4"),
        ("newgame clobber 4x4", "newgame", "setoption name Game value clobber size=4x4"),
        ("setoption name UCI_Variant value chess", "ucinewgame", "newgame clobber"),
        ("heuristic nosuch", "newgame", "setoption name heuristic value <empty>"),
        ("setoption name Heuristic value nosuch", "heuristic", "heuristic default"),
        ("algorithm nosuch", "position startpos", "setoption name Algorithm value minimax"),
    ],
    ids=lambda text: text[:30],
)
def test_go_fails_until_a_rejected_choice_is_replaced(server, invalid, unrelated, valid):
    assert len(filter_errors(server.run_commands(invalid, unrelated))) == 1
    error, move = server.run_commands("go depth 1")
    assert "was rejected" in error
    assert move == "bestmove (none)"
    assert get_best_move(server.run_commands(valid, "go depth 1"))


def test_invalid_lines_leave_the_position_valid(server):
    invalid_lines = ["foo", "box", b"\xff\xfe\x00", "y" * (3 << 20), "setoption name Hash value 0"]
    server.run_commands(*MATE_IN_ONE)
    lines = server.run_commands(*invalid_lines, "go depth 1")
    assert len(filter_errors(lines)) == len(invalid_lines)
    assert parse_best_moves(lines) == ["c3"]


def test_line_length_limit_is_inclusive(server):
    line = "go depth 1".ljust(MAX_LINE_LENGTH)
    assert get_best_move(server.run_commands(line + "\r"))
    assert server.run_commands(line + " ")[1:] == ["bestmove (none)"]


def test_errors_contain_no_reply_keywords(server):
    lines = server.run_commands("bestmove", "heuristic uciok readyok\u2028ugiok", "help", "games")
    assert "best-move" in lines[0]
    assert "uci-ok ready-ok ugi-ok" in lines[1]
    assert not re.search("bestmove|uciok|readyok|ugiok|\u2028", "".join(lines))


@pytest.mark.parametrize(
    "rows", ["_ _ _\nB W _", "\ufeff___\r\nBW_\r\n\r", " _\t_ _ \nb w _", "_,_,_\rB,W,_"]
)
def test_bare_rows_accept_any_separator_and_line_ending(server, rows):
    assert server.run_commands(rows, "d")[-1] == "board ___/BW_ B"


def test_bare_rows_accept_numbers(server):
    lines = server.run_commands("newgame 2048", "2 2 0 0", "0 0 0 0", "0 0 0 0", "0 0 0 1024", "d")
    assert lines[-1] == "board 2,2,0,0/0,0,0,0/0,0,0,0/0,0,0,1024 player"


def test_board_size_applies_only_to_its_position(server):
    server.run_commands("newgame size=2x2", "position board BWB B", "position startpos")
    assert server.run_commands("d")[-1] == "board BW/WB B"


def test_position_cache_handles_extended_and_changed_move_lists(server):
    server.run_commands("newgame tictactoe")
    for moves, board in [
        ("a1", "___/___/X__ O"),
        ("a1 b1", "___/___/XO_ X"),
        ("a1 b1 b1", "___/___/XO_ X"),
        ("a1 b1 c1", "___/___/XOX O"),
        ("a1 c1", "___/___/X_O X"),
        ("", "___/___/___ X"),
    ]:
        assert server.run_commands(f"position startpos moves {moves}", "d")[-1] == f"board {board}"


def test_position_accepts_cutegames_openings(server):
    server.run_commands("setoption name Game value connect4 size=4x2", "uginewgame")
    for opening in ("startpos moves 1", "____/X___ O", "4/P3[PPPpppp] b 0 1"):
        assert (
            server.run_commands(f"position fen {opening} moves 1", "d")[-1] == "board O___/X___ X"
        )


def test_heuristic_persists_until_the_game_changes(server):
    current = "heuristic none (current): always 0"
    assert current in server.run_commands("heuristic none", "newgame clobber size=4x4", "heuristic")
    assert "heuristic none: always 0" in server.run_commands("newgame tictactoe", "heuristic")


def test_clear_hash_accepts_variantfishtest_syntax(server):
    def count_nodes(*commands):
        return parse_info_field(server.run_commands(*commands, "go depth 5")[-2], "nodes")

    cold_count = count_nodes()
    assert count_nodes() != cold_count
    assert count_nodes("setoption name clear hash value true") == cold_count


def test_invalid_weights_file_is_found_at_a_path_with_spaces(server, tmp_path):
    path = tmp_path / "my  own weights"
    path.write_text("not weights")
    [error] = server.run_commands(f'heuristic "{path}"')
    assert "unknown heuristic" not in error
    path = path.rename(tmp_path / "my own weights")
    [error] = server.run_commands(f"setoption name Heuristic value {path}")
    assert "unknown heuristic" not in error


@pytest.mark.parametrize(
    ("name", "command"),
    [("two  spaces", 'heuristic "{}"'), ("one space", "setoption name Heuristic value {}")],
)
def test_weights_load_from_a_path_with_spaces(server, tmp_path, name, command):
    path = shutil.copy(DATA / "tictactoe-v1.weights", tmp_path / name)
    lines = server.run_commands("newgame tictactoe", command.format(path), "heuristic")
    assert lines[-1] == f"heuristic {path} (current)"


def test_referee_plays_a_reproducible_game_of_2048(server):
    def play_game():
        moves = []
        server.run_commands("newgame 2048 seed=3", "heuristic none")
        while moves[-1:] != ["(none)"]:
            position = f"position startpos moves {' '.join(moves)}"
            [move] = parse_best_moves(server.run_commands(position, "go depth 1"))
            moves.append(move)
        return moves[:-1]

    moves = play_game()
    assert {move[:2] for move in moves[1::2]} == {"2@", "4@"}
    assert server.run_commands("query result") == ["response p2win"]
    assert play_game() == moves


def test_variants_use_drop_notation_for_both_sides():
    with Server() as server:
        server.run_commands(
            "setoption name uci_variant value cfour", "position startpos moves P@d1"
        )
        assert server.run_commands("legal") == ["legal P@a1 P@b1 P@c1 P@d2 P@e1 P@f1 P@g1"]
        info, move = server.run_commands("go depth 3 searchmoves P@d2")[-2:]
        assert re.search(r" pv P@d2 P@\w\d P@\w\d$", info)
        assert move == "bestmove P@d2"
        lines = server.run_commands("newgame 2048", "position startpos moves left", "go")
        assert parse_best_moves(lines)[0][:2] in ("2@", "4@")


@pytest.mark.parametrize("order", list(permutations(range(3))))
@pytest.mark.parametrize("game", ["UCI_Variant value tictactoe", "Game value tictactoe"])
def test_options_apply_in_any_order(server, order, game):
    options = [game, "Heuristic value lines", "Algorithm value minimax"]
    commands = [line for index in order for line in (f"setoption name {options[index]}", "isready")]
    lines = server.run_commands(
        *commands, "ucinewgame", "heuristic", "go depth 2", "newgame clobber"
    )
    assert not filter_errors(lines)
    assert any(line.startswith("heuristic lines (current)") for line in lines)
    assert " nodes 82 " in lines[-2]


def test_heuristic_option_of_another_game_fails_at_go(server):
    assert server.run_commands("setoption name Heuristic value support", "newgame tictactoe") == []
    error, move = server.run_commands("go depth 1")
    assert "unknown heuristic 'support'" in error
    assert move == "bestmove (none)"
    assert get_best_move(
        server.run_commands("setoption name Heuristic value default", "go depth 1")
    )


def test_weights_file_may_be_set_before_its_game(server):
    weights = DATA / "tictactoe-v1.weights"
    lines = server.run_commands(
        f"setoption name Heuristic value {weights}", "newgame tictactoe", "heuristic"
    )
    assert lines[-1] == f"heuristic {weights} (current)"
