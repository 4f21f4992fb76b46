"""Check the searches in a second process, while this one checks the rules.

That process assumes that the rules are valid. Its results are used only if every check passes.
Otherwise this process repeats its checks, so that a failure is attributed and shrunk as usual.
"""

import sys
from collections.abc import Generator
from contextlib import suppress
from pathlib import Path
from time import monotonic
from typing import Any

from moveserver.jobs import run_in_subprocess
from moveserver.plugins import Plugins
from moveserver.streams import discard_output
from moveserver.testing.results import CheckResult, Success
from moveserver.testing.runner import CheckRunner

_MIN_RULE_CHECK_SECONDS = 0.7
"""After faster rule checks, the second process may still be starting, and is not awaited."""


def run_checks_concurrently(plugins: Plugins, *arguments: Any) -> Generator[CheckResult]:
    """Like `CheckRunner(plugins, *arguments).run_checks()`, for plugins from files and packages."""
    runner, successes = CheckRunner(plugins, *arguments), None
    with run_in_subprocess(_check_searches, plugins.files, arguments) as connection:
        start_time = monotonic()
        yield from runner.run_rule_checks()
        is_worth_waiting = monotonic() - start_time > _MIN_RULE_CHECK_SECONDS
        if is_worth_waiting and not runner.has_failed:
            with suppress(EOFError):
                successes = connection.recv()
    yield from runner.run_search_checks() if successes is None else successes


def _check_searches(plugin_files: tuple[Path, ...], arguments: Any) -> list[Success] | None:
    """Return None if a check does not pass. The parent process reports the plugins' output."""
    discard_output(sys.stdout)
    discard_output(sys.stderr)
    runner, successes = CheckRunner(Plugins(plugin_files), *arguments), []
    runner.run_playouts()
    for result in runner.run_search_checks():
        if not isinstance(result, Success):
            return None
        successes.append(result)
    return successes
