"""The read-eval-print loop of `moveserver play`."""

import sys
from collections.abc import Callable
from contextlib import nullcontext, suppress
from functools import partial

from rich import get_console

from moveserver.errors import MoveserverError, create_unknown_name_error
from moveserver.search.limits import Limits
from moveserver.search.result import Result
from moveserver.ui.line_editor import DIRECTIONS, capture_keys, read_line
from moveserver.ui.printing import print_line, print_position
from moveserver.ui.sampling import sample_player_positions
from moveserver.ui.scores import format_depth, format_evaluation, format_outcome
from moveserver.ui.session import STRENGTH_LIMITS, GameSession

_HELP_TEXT = "Type a move, or: moves, hint, undo, redo, new, save, load, strength, help, quit."
_ARGUMENT_HELP_TEXT = "With arguments: save FILE, load FILE, strength LEVEL."
_COMMAND_PREFIX = "/"
_MAX_HINT_PLIES = 8


def play_in_terminal(session: GameSession) -> None:
    if session.human_sides:
        print_line(_HELP_TEXT, "dim")
    if sys.stdin.isatty() and session.human_sides and _has_direction_moves(session):
        with capture_keys():
            print_line("The arrow keys also move.", "dim")
            _run_loop(session, partial(_read_line_or_arrow_key, session))
        return
    if sys.stdin.isatty():
        with suppress(ImportError):
            import readline  # noqa: F401  (gives `input` line editing and history)
    _run_loop(session, input)


def _has_direction_moves(session: GameSession) -> bool:
    positions = sample_player_positions(session.start_position)
    return any(move.lower() in DIRECTIONS for each in positions for move in each.legal_moves())


def _read_line_or_arrow_key(session: GameSession, prompt: str) -> str:
    return read_line(prompt, {move.lower(): move for move in session.position.legal_moves()})


def _run_loop(session: GameSession, read_input: Callable[[str], str]) -> None:
    _print_position(session)
    while session.human_sides or not session.position.is_over:
        if not session.is_human_turn and not session.position.is_over:
            _play_engine_move(session)
            continue
        try:
            _run_command(session, _read_command(session, read_input))
        except MoveserverError as error:
            print_line(str(error), "red")
        except EOFError:
            return


def _read_command(session: GameSession, read_input: Callable[[str], str]) -> str:
    position = session.position
    prompt = "new, undo or quit" if position.is_over else position.game.side_name(position.state)
    try:
        return read_input(f"{prompt}> ").strip()
    except EOFError:
        print()
        raise


def _run_command(session: GameSession, text: str) -> None:
    legal_moves, command = session.position.legal_moves(), text.removeprefix(_COMMAND_PREFIX)
    # A legal move takes precedence over a command of the same name, which then needs the prefix.
    is_move = text.lower() in map(str.lower, legal_moves)
    match ["move"] if is_move else command.lower().split():
        case []:
            pass
        case ["quit" | "exit"]:
            raise EOFError
        case ["help" | "?"]:
            print_line(_HELP_TEXT)
            print_line(_ARGUMENT_HELP_TEXT)
        case ["moves"]:
            print_line(" ".join(legal_moves) or "The game is over.")
        case ["hint"]:
            _print_hint(session)
        case ["undo"]:
            _change_history(session, session.undo_turn)
        case ["redo"]:
            _change_history(session, session.redo_turn)
        case ["new"]:
            _change_history(session, session.restart_game)
        case ["save" as name, *_]:
            session.save_game(command.lstrip()[len(name) :])
            print_line(f"Saved {session.path}.")
        case ["load" as name, *_]:
            _change_history(session, partial(session.load_game, command.lstrip()[len(name) :]))
        case ["strength", *arguments]:
            if (level := " ".join(arguments)) not in STRENGTH_LIMITS:
                raise create_unknown_name_error("strength", level, STRENGTH_LIMITS)
            session.limits = STRENGTH_LIMITS[level]
        case _:
            move = text if is_move else _expand_prefix("".join(text.split()), legal_moves)
            _change_history(session, partial(session.play_move, move))


def _change_history(session: GameSession, change: Callable[[], None]) -> None:
    previous_sides = set(session.human_sides)
    change()
    if session.human_sides != previous_sides:
        names = [session.position.game.sides[side] for side in sorted(session.human_sides)]
        print_line(f"You now play {' and '.join(names)}.")
    _print_position(session)


def _expand_prefix(text: str, legal_moves: list[str]) -> str:
    """Expand a unique prefix of an alphabetic move name, such as `l` to `left`."""
    matches = [name for name in legal_moves if name.isalpha() and name.startswith(text.lower())]
    return matches[0] if len(matches) == 1 and text not in legal_moves else text


def _play_engine_move(session: GameSession) -> None:
    position, result = session.position, _search_with_spinner(session, session.limits)
    session.play_move(move := result.lines[0].moves[0])
    details = f"{format_evaluation(position, result)}, {format_depth(result)}"
    print_line(f"{position.game.side_name(position.state)} plays {move} ({details})", "bold")
    _print_position(session)


def _print_hint(session: GameSession) -> None:
    if session.position.is_over:
        raise MoveserverError("the game is over")
    result = _search_with_spinner(session, STRENGTH_LIMITS["hard"])
    pv = " ".join(result.lines[0].moves[:_MAX_HINT_PLIES])
    evaluation = format_evaluation(session.position, result)
    print_line(f"Hint: {result.move} ({evaluation}; best line {pv})")


def _search_with_spinner(session: GameSession, limits: Limits) -> Result:
    with get_console().status("Thinking") if get_console().is_terminal else nullcontext():
        return session.engine.search(limits)


def _print_position(session: GameSession) -> None:
    print_position(session.position, session.plies)
    if session.position.is_over:
        print_line(f"{format_outcome(session.position)}.", "bold")
