"""The modal dialog that asks for the path of a game to save or load."""

from pathlib import Path

import pygame
from pygame import Rect

from moveserver.console.pieces import BLACK
from moveserver.errors import escape_text
from moveserver.ui.window.canvas import (
    BACKGROUND_COLOR,
    ERROR_COLOR,
    MUTED_COLOR,
    TEXT_COLOR,
    Canvas,
    load_font,
)
from moveserver.ui.window.controller import Controller, PathDialog
from moveserver.ui.window.layout import PanelLayout

_DIALOG_SIZE = (640, 262)


def edit_path(controller: Controller, dialog: PathDialog, event: pygame.Event) -> None:
    """Handle a key press or text input."""
    if event.type == pygame.TEXTINPUT:
        dialog.text += event.text
    elif event.key == pygame.K_BACKSPACE:
        dialog.text = "" if event.mod & pygame.KMOD_CTRL else dialog.text[:-1]
    elif event.key in (pygame.K_RETURN, pygame.K_KP_ENTER):
        controller.submit_dialog()
    elif event.key == pygame.K_ESCAPE:
        controller.close_dialog()


def draw_path_dialog(canvas: Canvas, controller: Controller, dialog: PathDialog) -> None:
    canvas.hit_regions.clear()
    overlay = pygame.Surface(canvas.surface.size, pygame.SRCALPHA)
    bounds = overlay.fill((*BLACK, 170))
    canvas.surface.blit(overlay)
    area = Rect(0, 0, *map(canvas.to_pixels, _DIALOG_SIZE)).move_to(center=bounds.center)
    layout = PanelLayout(canvas, area)
    layout.draw_label(layout.allocate_row(28), f"{dialog.operation} a game", 22)
    field = layout.allocate_row(36)
    canvas.draw_box(field, BACKGROUND_COLOR, canvas.to_pixels(7))
    field, text = field.inflate(-canvas.to_pixels(20), 0), f"{escape_text(dialog.text)}|"
    while load_font(canvas.to_pixels(16)).size(text)[0] > field.width:
        text = f"…{text[2:]}"
    layout.draw_label(field, text, 16, TEXT_COLOR)
    is_replacing = dialog.operation == "Save" and Path(dialog.text).is_file()
    note = "This file exists. " * is_replacing + f"A relative path is in {Path.cwd()}"
    color = ERROR_COLOR if dialog.error else MUTED_COLOR
    layout.draw_paragraph(layout.allocate_row(84), dialog.error or note, color)
    layout.draw_bottom_buttons(
        ("Cancel", controller.close_dialog, False),
        (dialog.operation, controller.submit_dialog, True),
    )
