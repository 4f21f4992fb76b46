"""Draw the side panel: the players, the evaluation, the move history and the buttons."""

import math
from functools import partial

from pygame import Rect

from moveserver.console.pieces import BLACK, WHITE, Color, blend_colors, get_side_color
from moveserver.game.base import FIRST, SECOND, AnyGame, Scoring
from moveserver.game.grid import GridGame
from moveserver.search.result import Line
from moveserver.ui.names import get_game_display_name
from moveserver.ui.scores import format_depth, format_evaluation, format_outcome
from moveserver.ui.session import STRENGTH_LIMITS
from moveserver.ui.window.canvas import ACCENT_COLOR, MUTED_COLOR, PANEL_COLOR, Canvas
from moveserver.ui.window.controller import Controller
from moveserver.ui.window.layout import PanelLayout


class SidePanel(PanelLayout):
    def __init__(self, canvas: Canvas, area: Rect, controller: Controller) -> None:
        super().__init__(canvas, area)
        self._controller, self._session = controller, controller.session
        self._game = controller.session.position.game

    def draw_widgets(self) -> None:
        controller, session = self._controller, self._session
        self.draw_label(
            self.allocate_row(30), get_game_display_name(session.engine.config.spec), 28
        )
        self.draw_label(self.allocate_row(19), self._format_status(), 17, ACCENT_COLOR)
        self.draw_heading("PLAYERS")
        for side in [FIRST] if self._game.scoring is Scoring.SOLO else [FIRST, SECOND]:
            self._draw_player_switch(side)
        self.draw_heading("ENGINE STRENGTH")
        strength_buttons = [
            (name.title(), partial(controller.set_limits, limits), limits == session.limits)
            for name, limits in STRENGTH_LIMITS.items()
        ]
        self.draw_buttons(self.allocate_row(30), *strength_buttons)
        self._draw_evaluation()
        save_label = "Saved" if controller.is_saved else "Save…"
        self.draw_bottom_buttons(
            ("New game", controller.restart_game, False),
            (save_label, partial(controller.open_dialog, "Save"), controller.is_saved),
            ("Load…", partial(controller.open_dialog, "Load"), False),
        )
        request_hint = controller.request_hint if session.is_human_turn else None
        self.draw_bottom_buttons(
            ("Undo", controller.undo_turn if session.can_undo() else None, False),
            ("Redo", controller.redo_turn if session.can_redo() else None, False),
            ("Hint", request_hint, controller.is_hint_requested),
        )
        self.draw_move_history(session.player_moves)

    def _draw_player_switch(self, side: int) -> None:
        canvas, row = self._canvas, self.allocate_row(30)
        switch = row.move_to(width=canvas.to_pixels(164), right=row.right)
        row.width -= switch.width + canvas.to_pixels(6)
        self.draw_player(row, self._game, side, self._controller.side_names[side])
        is_human = side in self._session.human_sides
        self.draw_buttons(
            switch,
            ("Human", partial(self._controller.set_human, side, True), is_human),
            ("Engine", partial(self._controller.set_human, side, False), not is_human),
        )

    def _draw_evaluation(self) -> None:
        canvas, controller = self._canvas, self._controller
        heading, size = self.draw_heading("EVALUATION"), tuple(map(canvas.to_pixels, (54, 22)))
        switch = heading.move_to(size=size, midright=heading.midright)
        label = "Hide" if controller.is_evaluation_visible else "Show"
        canvas.draw_button(switch, label, controller.toggle_evaluation, is_selected=False)
        score_row, bar, statistics_row, pv_row = map(self.allocate_row, (28, 10, 16, 42))
        if not (controller.evaluation and controller.is_evaluation_visible):
            return
        position, result = controller.evaluation
        self.draw_label(score_row, format_evaluation(position, result, controller.side_names), 24)
        if self._game.scoring is not Scoring.SOLO:
            fraction = _compute_bar_fraction(result.lines[0])
            fraction = fraction if position.turn == FIRST else 1 - fraction
            canvas.draw_box(bar.inflate(2, 2), blend_colors(PANEL_COLOR, WHITE, 0.3), bar.height)
            canvas.draw_box(bar, _get_side_color(self._game, SECOND), bar.height)
            bar.width = round(fraction * bar.width)
            canvas.draw_box(bar, _get_side_color(self._game, FIRST), bar.height)
        statistics = f"{format_depth(result)}  ·  {result.nodes:,} nodes"
        self.draw_label(statistics_row, statistics, 13, MUTED_COLOR)
        if controller.is_best_line_visible:
            self.draw_paragraph(pv_row, " ".join(result.lines[0].moves))
        else:
            self.draw_paragraph(pv_row, "Hint shows the best line.", MUTED_COLOR)

    def _format_status(self) -> str:
        position, names = self._session.position, self._controller.side_names
        if position.is_over:
            return format_outcome(position, names)
        if position.game.scoring is Scoring.SOLO:
            return f"{position.point_difference:,} points"
        side = names[position.turn]
        return f"{side} to move" if self._session.is_human_turn else f"{side} is thinking…"


def _get_side_color(game: AnyGame, side: int) -> Color:
    return get_side_color(game, side) if isinstance(game, GridGame) else (WHITE, BLACK)[side]


def _compute_bar_fraction(line: Line) -> float:
    """The evaluation bar is logarithmic, because each heuristic has its own scale."""
    log_score = math.log1p(abs(line.score))
    return 0.5 + math.copysign(1 if line.is_proven else log_score / (log_score + 5), line.score) / 2
