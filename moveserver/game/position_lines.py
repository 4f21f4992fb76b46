"""The parser of one-line positions, as `analyze` and opening files have them."""

import re
from functools import lru_cache

from moveserver.errors import MoveserverError
from moveserver.game.grid import GridGame
from moveserver.game.notation.alphabet import select_alphabet
from moveserver.game.notation.board import parse_one_line_board
from moveserver.game.notation.fen import has_custom_parser, has_fen_syntax, strip_epd_operations
from moveserver.game.notation.lines import PADDING, starts_list
from moveserver.game.notation.moves import MOVE_NUMBER
from moveserver.game.notation.names import is_side_name
from moveserver.game.position import GameConfig, Position

_KEYWORDS = frozenset({"position", "startpos", "board", "fen", "moves"})
_ONE_ROW_ERROR = (
    "this may be one row of a larger board; join a board's rows with /, "
    "and give a one-row board its side or the prefix `position board`"
)


def parse_position_line(config: GameConfig, text: str) -> tuple[Position, list[str]]:
    """Parse a `position` command whose keywords are optional, to its start and its move words."""
    game = config.game
    if isinstance(game, GridGame) and not has_custom_parser(game):
        if _is_plain_move_list(config, words := text.split()):
            return config.create_position(), words
        text = strip_epd_operations(" ".join(text.split()))
    is_list = isinstance(game, GridGame) and starts_list(game, text.strip(PADDING))
    words = (text if is_list else text.replace('"', " ")).strip(PADDING).split()
    words = words[1:] if words[:1] == ["position"] and words[1:] else words
    moves_index = words.index("moves") if "moves" in words else len(words)
    start, moves = words[:moves_index] or ["startpos"], words[moves_index + 1 :]
    if start[0] in ("startpos", "board", "fen") and not is_list:
        return config.parse_position(start), moves
    try:
        return _parse_bare_position(config, start), moves
    except MoveserverError:
        if start == words and is_move_list(config, " ".join(words)):
            return config.create_position(), words
        raise


def is_move_list(config: GameConfig, text: str) -> bool:
    """Whether `text` starts as the game's move names do, legal or not, and is no row."""
    game, words = config.game, text.replace(",", " ").strip(PADDING).split()
    if "." in text:
        words = [name for word in words if (name := MOVE_NUMBER.sub("", word))]
    if not words or not _get_move_pattern(config).fullmatch(words[0]):
        return False
    if not isinstance(game, GridGame):
        return True
    alphabet = select_alphabet(game, words)
    if "/" in text or (alphabet.is_numeric and alphabet.spellings[0] in words):
        return False
    cell_count = 0
    for word in words:
        cell_count += (count := alphabet.count_marks(alphabet.split_words(word)))
        if alphabet.is_numeric and not count:  # a row has only marks, but moves may be marks too
            return True
    return cell_count < (game.columns if alphabet.is_numeric else 1)


def _is_plain_move_list(config: GameConfig, words: list[str]) -> bool:
    """A fast path: whether `words` are moves that no parser of boards would accept."""
    text = " ".join(words)
    if not ("".join(words).isalnum() and _KEYWORDS.isdisjoint(words)):
        return False
    has_side = len(words) > 1 and (has_fen_syntax(text) or is_row_with_side(config, text))
    return not has_side and is_move_list(config, text)


def is_row_with_side(config: GameConfig, text: str) -> bool:
    """Whether `text` is one word of several cells, a side, and then only variables or moves."""
    game, (row, side, *rest) = config.game, [*text.strip(PADDING).split(), "", ""]
    if not isinstance(game, GridGame) or not is_side_name(game, side):
        return False
    alphabet = select_alphabet(game, [row])
    is_row = alphabet.count_marks(alphabet.split_words(row)) > 1 or not alphabet.is_mark(side)
    return is_row and not row.endswith(",") and (rest[0] in ("", "moves") or "=" in rest[0])


def _parse_bare_position(config: GameConfig, words: list[str]) -> Position:
    game, text = config.game, " ".join(words)
    if has_custom_parser(game) or not isinstance(game, GridGame) or has_fen_syntax(text):
        return config.parse_position(["fen", *words])
    if "/" in text or is_row_with_side(config, text):
        return config.create_from_setup(parse_one_line_board(game, text))
    alphabet = select_alphabet(game, [text])
    if not starts_list(game, text):
        [row] = alphabet.parse_rows([text])
        is_flat = alphabet.is_numeric or not config.is_resizable
        if len(row) != game.rows * game.columns or game.rows == 1 or not is_flat:
            raise MoveserverError(_ONE_ROW_ERROR)
    position = config.create_position(text)
    if isinstance(position.game, GridGame) and position.game.rows == 1 and text[-1] in "]),":
        raise MoveserverError(_ONE_ROW_ERROR)
    return position


@lru_cache(1)
def _get_move_pattern(config: GameConfig) -> re.Pattern[str]:
    """Match what starts like a first move: one of their names, with any file and any number."""
    shapes = set()
    for name in config.create_position().legal_moves():
        shape = re.sub("(?<![a-z])[a-z](?=[0-9])", "[a-z]", re.escape(name.lower()))
        shapes.add(re.sub("[0-9]+", "[0-9]+-?", shape).replace("[a-z]", "(?:p@)?[a-z]", 1))
    return re.compile(rf"(?:{'|'.join(sorted(shapes)) or '(?!)'})\S*", re.IGNORECASE)
