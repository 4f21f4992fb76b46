"""Draw a button for each move that no square selects, in an area of constant size."""

import math
from functools import partial
from itertools import batched

from pygame import Rect

from moveserver.ui.window.canvas import Canvas, load_font
from moveserver.ui.window.controller import Controller

_BUTTON_HEIGHT = 36
_MIN_BUTTON_WIDTH = 84
_LABEL_PADDING = 44
_BUTTON_GAP = 8
_MAX_ROW_COUNT = 4


def draw_move_buttons(canvas: Canvas, area: Rect, controller: Controller) -> int:
    """Draw the buttons at the bottom of `area`, and return the height that is reserved for them.

    If all the game's buttons fit, each has a fixed slot, and is disabled while its move is illegal.
    Otherwise the legal moves are paginated.
    """
    known_moves, legal_moves = controller.known_button_moves, controller.selector.get_button_moves()
    gap, height, font_size = map(canvas.to_pixels, (_BUTTON_GAP, _BUTTON_HEIGHT, 14))
    label_width = max((load_font(font_size).size(name)[0] for name in known_moves), default=0)
    width = max(label_width + canvas.to_pixels(_LABEL_PADDING), canvas.to_pixels(_MIN_BUTTON_WIDTH))
    width = min(width, area.width // 2 - gap)
    column_count = (area.width + gap) // (width + gap)
    row_count = min(math.ceil(len(known_moves) / column_count) or 1, _MAX_ROW_COUNT)
    capacity = column_count * row_count
    has_fixed_slots = len(known_moves) <= capacity and set(legal_moves) <= set(known_moves)
    names = known_moves if has_fixed_slots else legal_moves
    if row_count == 1:
        column_count = min(column_count, len(names))
    left = area.centerx - (column_count * (width + gap) - gap) // 2
    top = area.bottom + 4 * gap - row_count * (height + gap)

    def get_slot(index: int) -> Rect:
        row, column = divmod(index, column_count)
        return Rect(left + column * (width + gap), top + row * (height + gap), width, height)

    if len(names) > capacity:
        pages = list(batched(names, capacity - 1, strict=False))
        names = list(pages[controller.page_index % len(pages)])
        canvas.draw_button(get_slot(capacity - 1), "More…", controller.show_next_page, False)
    for index, name in enumerate(names):
        is_enabled = controller.session.is_human_turn and name in legal_moves
        action = partial(controller.play_move, name) if is_enabled else None
        canvas.draw_button(get_slot(index), name, action, name == controller.hint_move)
    return row_count * (height + gap) + gap
