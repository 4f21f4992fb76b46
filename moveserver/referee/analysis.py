"""Batch analysis: search a stream of positions, one per line."""

import sys
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing, redirect_stdout
from itertools import islice
from time import perf_counter
from typing import NamedTuple

from moveserver.console import TextLine
from moveserver.errors import MoveserverError, escape_text
from moveserver.game.base import Scoring
from moveserver.game.notation.lines import PADDING
from moveserver.game.notation.source import MAX_POSITION_LENGTH
from moveserver.game.position import GameConfig, Position
from moveserver.game.position_lines import parse_position_line
from moveserver.game.scores import WIN
from moveserver.jobs import Jobs
from moveserver.plugins import Plugins
from moveserver.referee.bots import create_player_engine
from moveserver.referee.players import Player
from moveserver.search.limits import Limits
from moveserver.search.result import Result, get_final_score, get_outcome
from moveserver.streams import create_decoder

_MAX_ECHO_LENGTH = 2000
_MAX_BATCH_SIZE = 128
_BATCH_SECONDS = 0.01
_NO_MOVE = "(none)"
_EXPECTED = "expected"


class AnalysisRow(NamedTuple):
    line: int
    position: str
    move: str | None = None
    score: int | None = None
    mate: int | None = None
    depth: int | None = None
    nodes: int | None = None
    pv: str | None = None
    error: str | None = None


class SolutionRow(NamedTuple):
    line: int
    position: str
    move: str | None = None
    outcome: str | None = None
    score: float | None = None
    mate: int | None = None
    plies: int | None = None
    nodes: int | None = None
    pv: str | None = None
    error: str | None = None


type Row = AnalysisRow | SolutionRow


class Batch(NamedTuple):
    rows: list[Row]
    seconds: float


def read_line_groups(path: str = "-") -> Iterator[list[TextLine]]:
    """Yield the lines that each read of a file or stdin completes, except blanks and comments."""
    line_count = 0
    for texts in _read_texts(path):
        numbered = enumerate(map(_normalize_line, texts), line_count + 1)
        line_count += len(texts)
        yield [TextLine(*each) for each in numbered if each[1].strip(PADDING)[:1] not in ("", "#")]


def _read_texts(path: str) -> Iterator[list[str]]:
    # Not sys.stdin itself: the interpreter cannot exit while another thread is blocked on it.
    source = sys.stdin.fileno() if path == "-" else path
    with open(source, "rb", closefd=path != "-") as binary:
        decoder, incomplete = create_decoder(binary), ""
        while data := binary.read1():
            *texts, incomplete = (incomplete + decoder.decode(data)).split("\n")
            incomplete = incomplete[: MAX_POSITION_LENGTH + 1]
            yield texts
        yield (incomplete + decoder.decode(b"", final=True)).split("\n")


def _normalize_line(text: str) -> str:
    """An overlong line is truncated, but stays overlong."""
    if len(text) > MAX_POSITION_LENGTH:
        return text[: MAX_POSITION_LENGTH + 1]
    return " ".join(text.removeprefix("\N{ZERO WIDTH NO-BREAK SPACE}").split())


def analyze_lines(
    jobs: Jobs, create_analyzer: Callable[[Plugins], Analyzer], groups: Iterable[list[TextLine]]
) -> Generator[Row]:
    """Yield a row for each line, in order. Until the last, `sys.stdout` may be redirected."""
    batch_size = _MAX_BATCH_SIZE if jobs.is_local else 1

    def generate_batches() -> Iterator[list[TextLine]]:
        for lines in map(iter, groups):
            while batch := list(islice(lines, batch_size)):
                yield batch

    if jobs.is_local:
        with redirect_stdout(sys.stderr):
            analyzer = create_analyzer(jobs.plugins)
            for lines in generate_batches():
                yield from analyzer.generate_rows(lines)
        return
    # A task costs more than an easy line, so the batches grow while they finish quickly.
    with closing(jobs.run(create_analyzer, generate_batches(), ordered=True)) as batches:
        for rows, seconds in batches:
            growth = _BATCH_SECONDS / max(seconds, _BATCH_SECONDS / 2)
            batch_size = max(1, min(int(growth * len(rows)), _MAX_BATCH_SIZE))
            yield from rows


class Analyzer:
    """A `Jobs` worker. It resets the engine for each position, so the rows are independent."""

    def __init__(
        self, game: str, settings: dict[str, str], player: Player, limits: Limits, plugins: Plugins
    ) -> None:
        with redirect_stdout(sys.stderr):  # a plugin's `print` would corrupt the output
            config = GameConfig(plugins.get_game(game), settings)
            self._engine = create_player_engine(player, config, plugins)
            self._engine.prepare(limits)
        self._limits = limits

    def __call__(self, lines: list[TextLine]) -> Batch:
        start_time = perf_counter()
        with redirect_stdout(sys.stderr):
            return Batch(list(self.generate_rows(lines)), perf_counter() - start_time)

    def generate_rows(self, lines: list[TextLine]) -> Iterator[Row]:
        """Parse all lines first: alternating with the search would thrash the CPU's caches."""
        engine, limits = self._engine, self._limits
        parsed = [(line.number, _sanitize_text(line.text), self._try_parse(line)) for line in lines]
        for number, text, position in parsed:
            row: Row
            try:
                if isinstance(position, Exception):
                    raise position
                engine.new_game()
                engine.position = position
                result = engine.search(limits)
                if limits.solve:
                    row = _create_solution_row(number, text, position, result, limits)
                else:
                    row = _create_analysis_row(number, text, result)
            except Exception as error:
                row_type = SolutionRow if limits.solve else AnalysisRow
                row = row_type(number, text, error=engine.plugins.format_error(error))
            yield row

    def _try_parse(self, line: TextLine) -> Position | Exception:
        try:
            return _parse_position(self._engine.config, line.text)
        except Exception as error:
            return error


def _create_analysis_row(number: int, text: str, result: Result) -> AnalysisRow:
    if not result.lines:
        return AnalysisRow(number, text, _NO_MOVE)
    best = result.lines[0]
    move, pv = best.moves[0], " ".join(best.moves)
    return AnalysisRow(number, text, move, best.score, best.mate, result.depth, result.nodes, pv)


def _create_solution_row(
    number: int, text: str, position: Position, result: Result, limits: Limits
) -> SolutionRow:
    if not result.lines:
        return _create_terminal_row(number, text, position, limits)
    best = result.lines[0]
    move, pv = best.moves[0], " ".join(best.moves)
    if result.expected is not None:
        return SolutionRow(
            number, text, move, _EXPECTED, result.expected, nodes=result.nodes, pv=pv
        )
    if not result.outcome:
        return SolutionRow(number, text, move, "unknown", nodes=result.nodes)
    return SolutionRow(
        number, text, move, result.outcome, best.score, best.mate, best.plies, result.nodes, pv
    )


def _create_terminal_row(number: int, text: str, position: Position, limits: Limits) -> SolutionRow:
    game, score = position.game, get_final_score(position, limits.fastest)
    outcome = _EXPECTED if game.has_chance else get_outcome(score)
    distance = 0 if abs(score) == WIN and game.scoring is Scoring.WIN_LOSS else None
    return SolutionRow(number, text, _NO_MOVE, outcome, score, distance, distance)


def _parse_position(config: GameConfig, text: str) -> Position:
    if len(text) > MAX_POSITION_LENGTH:
        raise MoveserverError(f"the line is longer than {MAX_POSITION_LENGTH} characters")
    if "\N{REPLACEMENT CHARACTER}" in text or "\0" in text:
        raise MoveserverError("the line is not UTF-8; save the input as UTF-8")
    start, words = parse_position_line(config, text)
    return start.after_move_list(words)


def _sanitize_text(text: str) -> str:
    text = " ".join(text.replace('"', " ").strip(PADDING).split())
    text = text if len(text) <= _MAX_ECHO_LENGTH else f"{text[:_MAX_ECHO_LENGTH]}..."
    return escape_text(text)
