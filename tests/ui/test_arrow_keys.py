import json
import signal

from tests.ui.pseudo_terminal import DOWN, LEFT, RIGHT, UP, open_terminal

GAME = ("play", "2048", "seed=1", "--board", "2,2,0,0/0,0,0,0/0,0,0,0/0,0,0,0")


def test_arrow_keys_and_typed_commands_are_read_in_order(tmp_path):
    path = tmp_path / "é game.json"
    with open_terminal(*GAME) as terminal:
        terminal.read_until("player> ")
        # Up is illegal, Delete and Escape are unbound, and an arrow within a line is ignored.
        terminal.send_keys(f"{UP}\x1b[3~\x1b{RIGHT}{DOWN}\x1bODunx\x7f{RIGHT}do\r")
        terminal.send_keys(f"typo\x15l\r{UP}save {path}\r")
        assert "illegal" not in terminal.read_until("Saved")
        terminal.send_keys("\x04")
        assert terminal.wait_for_exit() == 0
    assert json.loads(path.read_text())["moves"][::2] == ["right", "down", "left", "up"]


def test_interrupt_exits_and_restores_the_terminal():
    with open_terminal(*GAME) as terminal:
        terminal.read_until("player> ")
        terminal.send_keys(LEFT)
        terminal.read_until("Points: 4")
        terminal.process.send_signal(signal.SIGINT)
        assert terminal.wait_for_exit() == 128 + signal.SIGINT


def test_game_without_directions_reads_whole_lines():
    with open_terminal("play", "tictactoe", "--human", "both") as terminal:
        assert "arrow" not in terminal.read_until("X> ")
        terminal.send_keys("b2\rquit\r")
        terminal.read_until("O> ")
        assert terminal.wait_for_exit() == 0
