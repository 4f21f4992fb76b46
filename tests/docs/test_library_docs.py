import doctest

import pytest

from tests.support.paths import ROOT


@pytest.mark.parametrize("page", ["library.md", "notation.md"])
def test_the_examples_in_the_page(page):
    results = doctest.testfile(str(ROOT / "docs" / page), module_relative=False, encoding="utf-8")
    assert results.attempted > 5
    assert results.failed == 0
