import csv
import os
import shutil
import subprocess
from html.parser import HTMLParser
from pathlib import Path

import pytest

from moveserver.commands import match
from tests.support.command_line import get_output
from tests.support.refereeing import read_games, run_cli, write_heuristic

MARKUP = "</script><img/src=x/onerror=document.body.remove()>$x&amp;"
RANDOM_MATCH = ("match", "clobber", "-p", "random name==1+1", "-p", "random", "-n4")
BROWSER = shutil.which("chromium") or shutil.which("google-chrome")


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.texts = [], []
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.texts.append(data)


@pytest.fixture
def page_path():
    path = write_heuristic("bad.py", f"raise ValueError({MARKUP!r})")
    players = "-p", f"random name={MARKUP}", "-p", "random", "-p", path
    run_cli("match", "clobber", *players, "-n2", "--html=page.html", "--record=record")
    return Path("page.html")


def test_the_page_is_self_contained_and_names_stay_text(page_path):
    page = Page(page_path.read_text(encoding="utf-8"))
    assert MARKUP in page.texts
    assert f"bad forfeited 4: error: bad.py:2: ValueError: {MARKUP}" in page.texts
    tags = [tag for tag, _ in page.tags]
    assert (tags.count("img"), tags.count("script"), tags.count("a")) == (0, 2, 6)
    links = [
        value for _, each in page.tags for key, value in each.items() if key in ("src", "href")
    ]
    assert all(link.startswith(("#", "data:")) for link in links)


@pytest.mark.skipif(not BROWSER, reason="needs Chromium")
def test_a_browser_steps_through_a_game(page_path, tmp_path):
    click = "<script>getElement('last').click(); getElement('previous').click()</script>"
    page_path.write_text(page_path.read_text(encoding="utf-8") + click, encoding="utf-8")
    command = [BROWSER, "--headless", "--disable-gpu", "--disable-quic", "--no-first-run"]
    command += ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
    command += ["--no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0)
    command += [f"--user-data-dir={tmp_path / 'profile'}", "--dump-dom"]
    url = f"{page_path.absolute().as_uri()}#players=0-1"
    page = Page(subprocess.run([*command, url], capture_output=True, timeout=120).stdout.decode())
    game = read_games(Path("record"))[0]
    piece_count = sum(attributes.get("class") == "piece" for _, attributes in page.tags)
    assert piece_count == 30 - len(game["opening"] + game["moves"]) + 1
    assert f"{MARKUP} (B) against random (W)" in page.texts
    assert "img" not in [tag for tag, _ in page.tags]


@pytest.mark.parametrize("game", ["hexagons", "letters", "pits", "heap", "connect4"])
def test_any_game_has_a_page(game):
    get_output(f"match {game} -p random -p random -n2 --html page.html")
    assert Path("page.html").read_text(encoding="utf-8").count('"frames":[') == 2


def test_the_standings_csv_agrees_with_the_games():
    run_cli(*RANDOM_MATCH, "--standings=standings.csv", "--record=record")
    rows = csv.DictReader(Path("standings.csv").read_text().splitlines())
    row = next(row for row in rows if row["player"] == "'=1+1")
    win_count = sum(game["score"] != game["first"] for game in read_games(Path("record")))
    assert (row["wins"], row["games"], float(row["score"])) == (str(win_count), "4", win_count / 4)


def test_a_locked_csv_is_written_under_another_name(monkeypatch):
    replace_file = match.replace_file

    def replace_unless_locked(path, content):
        if path.name == "games.csv":
            raise PermissionError(13, "Access is denied", str(path))
        replace_file(path, content)

    monkeypatch.setattr(match, "replace_file", replace_unless_locked)
    Path("games-2.csv").write_text("older")
    result = run_cli(*RANDOM_MATCH, "--csv=games.csv", "--html=page.html")
    assert "games.csv: Access is denied; wrote games-3.csv instead" in result.stderr
    assert Path("games-3.csv").read_text().count("\n") == 5
    assert Path("games-2.csv").read_text() == "older" and Path("page.html").exists()
