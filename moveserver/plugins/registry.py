"""The plugin registry: load plugins one at a time, and look up their items by name."""

import sys
import traceback
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, redirect_stdout, suppress
from difflib import get_close_matches
from importlib.metadata import EntryPoint, distribution, entry_points
from importlib.util import find_spec
from pathlib import Path
from typing import Any, TextIO, cast

import pluggy

from moveserver.errors import MoveserverError, create_unknown_name_error, quote
from moveserver.game.base import AnyGame, GameSpec, Heuristic
from moveserver.game.errors import ContractError, calls_plugin
from moveserver.options import NO_HEURISTIC
from moveserver.plugins import builtin, diagnostics, heuristic_file, hookspecs, source_files
from moveserver.plugins.command_dispatch import CommandDispatcher
from moveserver.plugins.hookspecs import Command
from moveserver.plugins.importer import import_plugin_file
from moveserver.plugins.items import (
    ITEM_TYPES,
    Item,
    get_code_field,
    resolve_reference,
    validate_fields,
    validate_list,
)
from moveserver.search.algorithm import Algorithm

CORE_NAME = "moveserver"
_OWN_HEURISTIC = "evaluate"
_HOOK_NAMES = (*ITEM_TYPES, "moveserver_command")


class Plugins:
    """The installed plugins, and those in `files`. One that fails to load is skipped."""

    games: dict[str, GameSpec]
    algorithms: dict[str, Algorithm]
    commands: dict[str, Command]

    def __init__(self, files: Iterable[str | Path] = (), commands: Iterable[Command] = ()) -> None:
        """`commands` are the built-in subcommands, whose names no plugin may take."""
        self.files: tuple[Path, ...] = ()
        self.load_errors: list[str] = []
        self.file_errors: list[str] = []
        """Those of `load_errors` by which one of `files`, or an item of one, is left out."""
        self.tracebacks: list[str] = []
        self.sources: list[tuple[str, str]] = []
        """Each loaded plugin's name, and its module or file."""
        self._built_in_commands = {command.name: command for command in commands}
        self._origins: dict[int, str] = {}
        self._load_order: dict[str, int] = {}
        self._attributor = diagnostics.ErrorAttributor()
        self._manager = pluggy.PluginManager("moveserver")
        self._manager.add_hookspecs(hookspecs)
        self._dispatcher = CommandDispatcher(self._manager.hook.moveserver_command)
        self.add(builtin, CORE_NAME)
        for point in _list_entry_points():
            with self._catch_load_errors(point.name, point.value):
                if (package := find_spec(point.module.partition(".")[0])) and package.origin:
                    self._attributor.register_source_root(point.name, Path(package.origin))
                self.add(point.load(), point.name)
        self.load_files(files)

    def load_files(self, files: Iterable[str | Path]) -> None:
        """Add single-file plugins. Each may import the modules in its directory."""
        previous_keys = set(self._heuristics)
        for file in (Path(file).resolve() for file in files):
            if file not in self.files:
                self.files += (file,)
                self._attributor.register_source_root(file.name, file)
                with self._catch_load_errors(file.name, str(file)):
                    self.add(module := import_plugin_file(file), file.name)
                    if not self._manager.get_hookcallers(module):
                        raise MoveserverError(f"{file}:1: no function is marked with @hookimpl")
        for key, heuristic in self._heuristics.items():
            if key not in previous_keys and heuristic.game not in self.games:
                error = create_unknown_name_error("game", heuristic.game, self.games)
                self._reject_item(heuristic, str(error))

    def add(self, plugin: object, name: str) -> None:
        """Register a module or an object whose functions are marked with `hookimpl`."""
        if file := getattr(plugin, "__file__", None):
            self._attributor.register_source_root(name, Path(file))
        self._check_hook_names(plugin)
        self._load_order.setdefault(name, len(self._load_order))
        try:
            self._manager.register(plugin, f"{name} {id(plugin)}")
            for caller in self._manager.get_hookcallers(plugin) or ():
                for hook in caller.get_hookimpls():
                    if hook.plugin is plugin:
                        self._prepare_hook(caller.name, hook, name)
            items = [item for hook_name in ITEM_TYPES for item in self._call_hook(hook_name)]
        except BaseException:
            if self._manager.is_registered(plugin):
                self._manager.unregister(plugin)
            raise
        self.games, self.algorithms, self.commands = {}, {}, self._built_in_commands.copy()
        self._heuristics: dict[tuple[str, str], Heuristic] = {}
        self._own_heuristics: dict[str, Heuristic] = {}
        for item in sorted(items, key=lambda item: self._load_order[self.get_origin(item)]):
            self._register_item(item)

    def get_game(self, name: str) -> GameSpec:
        return _look_up("game", name, self.games)

    def get_algorithm(self, name: str) -> Algorithm:
        return _look_up("algorithm", name, self.algorithms)

    def get_heuristics(self, game: str) -> dict[str, Heuristic]:
        """Return a game's heuristics by name. The last is always `none`. It imports the rules."""
        named = {name: each for (owner, name), each in self._heuristics.items() if owner == game}
        if own := self._get_own_heuristic(game):
            # It follows those of the game's plugin, and precedes those of any other.
            origin = self.get_origin(own)
            first = {name: each for name, each in named.items() if self.get_origin(each) == origin}
            named = first | {own.name: own} | named
        return named | {NO_HEURISTIC: Heuristic(NO_HEURISTIC, game, None, "always 0")}

    def has_heuristic(self, name: str) -> bool:
        """Whether any game may have this heuristic."""
        if heuristic_file.is_file_reference(name):
            return Path(heuristic_file.split_file_reference(name)[0]).is_file()
        return name in (NO_HEURISTIC, _OWN_HEURISTIC, *(other for _, other in self._heuristics))

    def get_heuristic(self, game: str, name: str | None = None) -> Heuristic:
        """Find a heuristic by name, or in a weights or Python file. The default is the first."""
        named = self.get_heuristics(game)
        name = name or next(iter(named))
        if name in named:
            return named[name]
        if heuristic_file.is_file_reference(name):
            return self._load_heuristic_file(name, game)
        if Path(name).is_file():
            return Heuristic(name, game, Path(name))
        choices = [*named, "or the path of a weights file or a .py file"]
        raise create_unknown_name_error("heuristic", name, choices)

    def get_default_heuristic(self, name: str, game: AnyGame) -> Heuristic:
        """Return the game's `default_heuristic`, or else the first that fits its board."""
        from moveserver.evaluation.weights_file import fits_game

        if game.default_heuristic:
            return self.get_heuristic(name, game.default_heuristic)
        return next(each for each in self.get_heuristics(name).values() if fits_game(each, game))

    def get_origin(self, item: Item) -> str:
        """Return the name of the plugin that registered `item`."""
        return self._origins.get(id(item), CORE_NAME)

    def list_source_files(self, item: Item) -> list[Path]:
        """Return the Python files of the plugin that registered `item`, unless it is bundled."""
        roots = self._attributor.list_source_roots(origin := self.get_origin(item))
        if origin in distribution("moveserver").entry_points.names:
            return []
        list_files = source_files.list_source_files
        groups = [
            sorted(each.rglob("*.py")) if each.is_dir() else list_files(each) for each in roots
        ]
        return [file for group in groups for file in group]

    def run_command(self, session: Any, name: str, arguments: list[str]) -> bool:
        """Dispatch a protocol command, and return whether a hook handled it."""
        outcome = self._dispatcher.dispatch(session, name, arguments)
        if outcome.crash and not outcome.is_handled:
            raise outcome.crash
        if outcome.crash and (message := self.format_error(outcome.crash)) not in self.load_errors:
            self.load_errors.append(message)
            session.send_error(message)
        return outcome.is_handled

    def format_error(self, error: BaseException) -> str:
        """Return one line for any error. A plugin's has its name, file and line."""
        if isinstance(error, MoveserverError):
            return str(error)
        is_plugin_error = diagnostics.was_raised_in_plugin_call(error)
        if isinstance(error, OSError) and error.filename and not is_plugin_error:
            return f"{error.filename}: {error.strerror}"
        source = self._attributor.find_error_source(error)
        return (f"{source}: " if source else "") + diagnostics.summarize_error(error)

    def intercept_prints(
        self, report: Callable[[str], None], *, everything: bool = False, debug: bool = False
    ) -> AbstractContextManager[object]:
        """Keep the prints of rules, heuristics and algorithms off stdout, and `report` each line.

        With `everything`, nothing reaches `sys.stdout`. With `debug`, the text goes to stderr.
        """
        stdout = None if everything else sys.stdout
        interceptor = diagnostics.StdoutInterceptor(self._attributor, report, stdout, debug)
        return redirect_stdout(cast(TextIO, interceptor))

    @contextmanager
    def _catch_load_errors(self, name: str, source: str) -> Iterator[None]:
        try:
            with self.intercept_prints(self.load_errors.append, everything=True):
                yield
            self.sources.append((name, source))
        except (Exception, SystemExit) as error:
            location = self._attributor.find_error_source(error) or f"plugin {name}"
            self._add_load_error(name, f"{location}: {diagnostics.summarize_error(error)}")
            self.tracebacks.append("".join(traceback.format_exception(error)))

    @calls_plugin
    def _load_heuristic_file(self, reference: str, game: str) -> Heuristic:
        """The heuristic is not registered, so its name cannot collide with another."""
        file = heuristic_file.require_file(reference).resolve()
        for source in source_files.list_source_files(file):
            self._attributor.register_source_root(source.name, source)
        try:
            module = heuristic_file.import_heuristic_file(file)
            heuristic = heuristic_file.find_heuristic(module, reference, game)
        except (Exception, SystemExit) as error:
            raise MoveserverError(self.format_error(error)) from error
        self._attributor.register_item(heuristic, heuristic.evaluate)
        return heuristic

    def _check_hook_names(self, plugin: Any) -> None:
        """pluggy ignores an unmarked hook, and registers a misspelled one."""
        for name in dir(plugin):
            options = self._manager.parse_hookimpl_opts(plugin, name)
            if options is None:
                if name in _HOOK_NAMES:
                    raise ContractError(f"{name} is not marked @hookimpl", getattr(plugin, name))
            elif (hook := options.get("specname") or name) not in _HOOK_NAMES:
                [closest] = get_close_matches(hook, _HOOK_NAMES, n=1, cutoff=0)
                message = f"unknown hook {quote(hook)}; did you mean {closest}?"
                raise ContractError(message, getattr(plugin, name))

    def _prepare_hook(self, hook_name: str, hook: pluggy.HookImpl, plugin_name: str) -> None:
        """Isolate a command hook. Call any other but a wrapper now, once, and cache its items."""
        function = hook.function
        if hook_name not in ITEM_TYPES:
            is_built_in = self._attributor.locate_sources(function) is None
            self._dispatcher.isolate(hook, is_built_in=is_built_in)
        elif not (hook.wrapper or hook.hookwrapper):
            items = validate_list(function(), ITEM_TYPES[hook_name], function)
            items = [resolve_reference(item, function) for item in items]
            self._record_origin(items, function, plugin_name)
            hook.function = lambda: items.copy()  # type: ignore[misc]

    def _call_hook(self, hook_name: str) -> list[Any]:
        """Call a hook through pluggy, whose wrappers may change the list of each plugin's list."""
        caller = getattr(self._manager.hook, hook_name)
        results = caller()
        wrappers = [each for each in caller.get_hookimpls() if each.wrapper or each.hookwrapper]
        if not wrappers:
            return [item for items in results for item in items]
        function, item_type = wrappers[-1].function, ITEM_TYPES[hook_name]
        lists = reversed(validate_list(results, Iterable, function))
        items = validate_list([item for each in lists for item in each], item_type, function)
        self._record_origin(items, function, wrappers[-1].plugin_name.rpartition(" ")[0])
        return items

    def _record_origin(self, items: list[Item], hook: object, plugin_name: str) -> None:
        for item in items:
            if id(item) not in self._origins:
                validate_fields(item, hook)
                self._origins[id(item)] = plugin_name
                self._attributor.register_item(item, getattr(item, get_code_field(item)), hook)

    def _get_own_heuristic(self, game: str) -> Heuristic | None:
        if game not in self._own_heuristics:
            spec, method = self.games.get(game), None
            with suppress(Exception):  # creating the game reports it
                method = spec and spec.import_rules().get_own_heuristic()
            if not (spec and method):
                return None
            summary = (method.__doc__ or "").strip().partition("\n")[0].removesuffix(".")
            own = self._own_heuristics[game] = Heuristic(_OWN_HEURISTIC, game, method, summary)
            self._origins[id(own)] = self.get_origin(spec)
            self._attributor.register_item(own, method)
        return self._own_heuristics[game]

    def _register_item(self, item: Item) -> None:
        first: Item
        if isinstance(item, GameSpec):
            first = self.games.setdefault(item.name, item)
        elif isinstance(item, Algorithm):
            first = self.algorithms.setdefault(item.name, item)
        elif isinstance(item, Command):
            first = self.commands.setdefault(item.name, item)
        elif item.name == NO_HEURISTIC:
            first = Heuristic(NO_HEURISTIC, item.game, None)
        else:
            first = self._heuristics.setdefault((item.game, item.name), item)
        if first is not item:
            self._reject_item(item, f"the name {item.name} is taken by {self.get_origin(first)}")

    def _reject_item(self, item: Item, reason: str) -> None:
        location = self._attributor.locate_sources(item) or f"plugin {self.get_origin(item)}"
        self._add_load_error(self.get_origin(item), f"{location}: {reason}")

    def _add_load_error(self, plugin_name: str, message: str) -> None:
        if message not in self.load_errors:
            self.load_errors.append(message)
            if any(file.name == plugin_name for file in self.files):
                self.file_errors.append(message)


def _look_up[T](kind: str, name: str, items: dict[str, T]) -> T:
    if (item := items.get(name) or items.get(name.lower())) is None:
        raise create_unknown_name_error(kind, name, items)
    return item


def _list_entry_points() -> list[EntryPoint]:
    """The bundled plugins come first, so that no other can take their names."""
    bundled = {point.value for point in distribution("moveserver").entry_points}
    return sorted(entry_points(group="moveserver"), key=lambda point: point.value not in bundled)
