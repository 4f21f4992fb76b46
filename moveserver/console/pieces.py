"""The shapes and colors of a grid game's marks, for the terminal, the window and images."""

from typing import Literal, NamedTuple

from moveserver.game.grid import AnyGridGame

type Color = tuple[int, int, int]
type Cell = tuple[str, Color, Color]
"""A square as text, with its foreground color and background color."""

BLACK: Color = (24, 26, 32)
WHITE: Color = (250, 250, 247)
HIGHLIGHT: Color = (255, 224, 102)

_LIGHT_SQUARE_TINT: Color = (255, 240, 205)
_FALLBACK_COLORS = ("#8fd694", "#d79bff", "#ff8f9c", "#c3cad6")
_TILE_COLORS = (
    *("#dfe7ef", "#c2dcec", "#8ccbe0", "#55b8c9", "#3fae9c", "#6fbf6b", "#b5cf58"),
    *("#f0d14f", "#f5a83f", "#ee7a3c", "#dc4748", "#b93d82", "#8347b8", "#4f4fc2"),
)


class Piece(NamedTuple):
    shape: Literal["mark", "disc", "square", "tile"]
    color: Color
    mark: str
    emblem: Literal["crown", "letter"] | None = None
    """What distinguishes the piece from its owner's other piece types."""


def get_piece(game: AnyGridGame, mark: str) -> Piece | None:
    """Return None for the empty mark."""
    index, owned_count = game.marks.index(mark), 2 * game.piece_types
    if index == 0:
        return None
    if index <= owned_count and game.piece_types > 1:
        type_index, side = divmod(index - 1, 2)
        piece = Piece(game.shape, get_side_color(game, side), mark)
        if game.shape == "disc" and game.piece_types == 2:
            return piece._replace(emblem="crown") if type_index else piece
        return piece._replace(emblem="letter")
    if mark.isdecimal() and mark not in game.sides:
        return Piece("tile", _parse_color(_TILE_COLORS[(index - 1) % len(_TILE_COLORS)]), mark)
    color_index = index if index <= owned_count else index - owned_count + 2
    shape = game.shape if color_index < len(game.colors) else "mark"
    return Piece(shape, _get_color(game, color_index), mark)


def get_side_piece(game: AnyGridGame, side: int) -> Piece | None:
    """Return the side's first piece type, or None if no cell has an owner."""
    return get_piece(game, game.marks[1 + side]) if game.piece_types else None


def get_side_color(game: AnyGridGame, side: int) -> Color:
    return _get_color(game, 1 + side)


def get_board_color(game: AnyGridGame) -> Color:
    return _get_color(game, 0)


def get_frame_color(game: AnyGridGame) -> Color:
    return blend_colors(get_board_color(game), BLACK, 0.22)


def _get_color(game: AnyGridGame, index: int) -> Color:
    is_defined = index < len(game.colors)
    return _parse_color(
        game.colors[index] if is_defined else _FALLBACK_COLORS[index % len(_FALLBACK_COLORS)]
    )


def get_square_color(game: AnyGridGame, row: int, column: int) -> Color:
    """Return the board color, lightened so that adjacent squares differ."""
    is_odd = (row + column) % 2
    if game.is_checkered:
        return blend_colors(get_board_color(game), _LIGHT_SQUARE_TINT, 0 if is_odd else 0.65)
    if game.is_hexagonal:
        lightness = (0.05, 0.11, 0.17)[(column - row) % 3]
    else:
        lightness = 0.12 if is_odd else 0.05
    return blend_colors(get_board_color(game), WHITE, lightness)


def get_text_color(background: Color) -> Color:
    """Return black or white, whichever contrasts with the luma of the background."""
    red, green, blue = background
    return BLACK if 0.3 * red + 0.59 * green + 0.11 * blue > 140 else WHITE


def blend_colors(start: Color, end: Color, fraction: float) -> Color:
    red, green, blue = (round(a + (b - a) * fraction) for a, b in zip(start, end, strict=True))
    return red, green, blue


def format_color(color: Color) -> str:
    return "#" + bytes(color).hex()


def _parse_color(hex_code: str) -> Color:
    red, green, blue = bytes.fromhex(hex_code.removeprefix("#"))
    return red, green, blue


def create_cell(game: AnyGridGame, mark: str, row: int, column: int) -> Cell:
    background = get_square_color(game, row, column)
    match get_piece(game, mark):
        case Piece("mark", color):
            return mark, color, background
        case Piece("disc", color, _, "crown"):
            return "♛", color, background
        case Piece("disc", color, _, None):
            return "●", color, background
        case Piece(_, color):
            return mark, get_text_color(color), color
    return "", blend_colors(background, get_text_color(background), 0.3), background
