"""The example games of the manual, with edits that introduce faults."""

import re

from tests.support.paths import ROOT

MANUAL = "".join((ROOT / name).read_text("utf-8") for name in ("README.md", "docs/plugins.md"))
CLASS_NAMES = {"nim": "Nim", "domineering": "Domineering", "race": "Race", "fastnim": "FastNim"}
NO_REPETITION = ("    def start(self", "    repetition_limit = None\n\n    def start(self")


def write_example(tmp_path, game, *replacements, file_name="game.py"):
    """Write one of the manual's example games, after applying each (old, new) replacement."""
    blocks = re.findall(r"```python\n(.*?)```", MANUAL, re.DOTALL)
    [source] = [block for block in blocks if f"class {CLASS_NAMES[game]}(" in block]
    for old, new in replacements:
        assert old in source
        source = source.replace(old, new)
    (file := tmp_path / file_name).write_text(source, "utf-8")
    return file


def add_method(definition):
    return "    def result(self", f"    def {definition}\n\n    def result(self"


def add_rule(name, parameters, body):
    function = f"@native\ndef {name}(setup: Setup, state: Heaps{parameters}) -> int:\n    {body}\n"
    return [("class FastNim", f"{function}class FastNim"), ("=study", f"=study, {name}={name}")]


def add_generator(name, body):
    return add_rule(name, ", out: Int32s", body)
