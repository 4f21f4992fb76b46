"""The n-tuple networks of `moveserver train 2048`."""

from dataclasses import replace

from moveserver import Patterns

_SMALL = Patterns(
    fixed=("####/##", "..../####/##", "###/###", ".../###/###"),
    symmetry="all",
    codes=15,
    exploration=0,
    replay=0.6,
    step=32,
    rarest=10,
    seconds=1800,
)

_SURVIVAL = replace(
    _SMALL,
    fixed=(*_SMALL.fixed, "..##/###/.#", "###/.#/.##", ".#.#/####", "##/#/###"),
    codes=13,
    relative=6,
    horizon=600,
    replay=0.95,
    rewind=1000,
    optimism=500,
    pessimism=24,
    step=0.25,
    coarsen_below=30_000,
    seconds=3600,
)

PRESETS = {
    "survival": _SURVIVAL,
    "small": _SMALL,
    "large": replace(_SMALL, step=8, rarest=1, seconds=3600),
}
