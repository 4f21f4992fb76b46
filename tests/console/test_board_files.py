import pytest

from moveserver import Engine, MoveserverError
from moveserver.console import BoardFile, PositionArguments, format_board


@pytest.fixture
def parse_board(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def parse_board(content, game="clobber"):
        (tmp_path / "board").write_bytes(content)
        return format_board(BoardFile("board").parse_position(Engine(game).config))

    return parse_board


@pytest.mark.parametrize(
    "content",
    [
        b"B W _\n_ B W\n",
        b"\xef\xbb\xbfB W _\r\n_ B W\r\n",
        b"B W _\r_ B W",
        b"bw_\n_bw",
        b"B\tW\t_\t\n_\tB\tW\n",
        b"B, W, _\n_, B, W\n,,\n",
        b'"B";"W";"_"\n"_";"B";"W"\n',
        b"\n \n\tB W _  \n\t_  B  W\n\n\n",
        b"B\xc2\xa0W\xc2\xa0_\n_ B W\n",
        b"BW_/_BW\n",
        b"B W _\n\n_ B W\n",
        b"position board BW_/_BW B\n",
        b"# after one move\nposition board BBW/_BW W moves c2b2\n",
        "B W _\r\n_ B W\r\n".encode("utf-16"),
        "\ufeffB W _\r\n_ B W\r\n".encode("utf-16-be"),
    ],
)
def test_board_file_accepts_common_formats(parse_board, content):
    assert parse_board(content) == "B W _\n_ B W"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "board: the input is empty"),
        (b"\r\n ,\r\n", "board: the input is empty"),
        (b"\nB W\nB\n", "board, line 3: this row has 1 cells, but the first has 2"),
        (b"B W\nB x\n", "board, line 2: unknown mark"),
        (b"B,,W\nW,,B\n", "board, line 1: two separators with no mark between"),
        (b"B\tW\t\n\tW\tB\n", "board, line 2: two separators with no mark between"),
        (b"B W\nB _\n\nW B\n", "board, line 4: more text follows a blank line"),
        ("Übung\nB W\n".encode("cp1252"), "board: this is not UTF-8"),
        (b"BW\n" * 1000, "board, line 201: a board must have"),
        (b"B" * (5 << 20), "board: the input is larger than 4 MB"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_error_names_file_line_and_cause(parse_board, content, message):
    with pytest.raises(MoveserverError, match=f"^{message}"):
        parse_board(content)


def test_position_arguments_combine_board_side_and_moves():
    config = Engine("clobber").config
    arguments = PositionArguments(board="BWB/WBW", side="w", moves="b2a2, b1a1")
    assert format_board(arguments.create_position(config)) == "W _ B\nB _ W"
    with pytest.raises(MoveserverError, match="not both"):
        PositionArguments(board="BW", file="board").create_position(config)
    with pytest.raises(MoveserverError, match="add --board"):
        PositionArguments(side="W").create_position(config)
