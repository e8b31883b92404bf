"""Colours that stay apart for colour-blind readers: hues that differ under each deficiency, and steps in lightness."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache

# Masataka Okabe and Kei Ito's palette, with grey for black.
_HUES = ("#56b4e9", "#e69f00", "#009e73", "#cc79a7", "#f0e442", "#0072b2", "#d55e00", "#999999")
_RAMP = ("#fff7c2", "#a9dcb4", "#46b3c3", "#2368ab", "#1b2a6b")
_RAMP_STEPS = 128

WHITE, INK, FAINT, EMPTY = "#ffffff", "#1a1a1a", "#666666", "#f2f2f2"


def channels(color: str) -> tuple[int, int, int]:
    return int(color[1:3], 16), int(color[3:5], 16), int(color[5:], 16)


@lru_cache(maxsize=4096)
def mix(a: str, b: str, share: float) -> str:
    """`a`, moved `share` of the way to `b`."""
    return "#" + "".join(f"{round(x + (y - x) * share):02x}" for x, y in zip(channels(a), channels(b)))


def categories(count: int) -> list[str]:
    """A colour for each of `count` things. Each round of the eight hues has a lightness of its own."""
    rounds = -(-count // len(_HUES))
    shades = [0.25] if rounds <= 1 else [0.62 - 0.97 * step / (rounds - 1) for step in range(rounds)]
    if rounds == 2:
        shades = [0.55, 0.0]
    elif rounds > 4:  # Light and dark take turns, since threads eight apart are often neighbours.
        shades = [shades[step // 2 + step % 2 * ((rounds + 1) // 2)] for step in range(rounds)]
    return [mix(hue, WHITE if shade > 0 else "#000000", abs(shade)) for shade in shades for hue in _HUES][:count]


def ramp(values: Sequence[int]) -> list[str]:
    """From light for the least value to dark for the greatest."""
    least = min(values, default=0)
    span = max(values, default=0) - least or 1
    steps = _ramp_steps()
    return [steps[(value - least) * _RAMP_STEPS // span] for value in values]


@lru_cache(maxsize=1)
def _ramp_steps() -> list[str]:
    length = _RAMP_STEPS // (len(_RAMP) - 1)
    return [mix(a, b, step / length) for a, b in zip(_RAMP, _RAMP[1:]) for step in range(length)] + [_RAMP[-1]]


@lru_cache(maxsize=4096)
def ink_on(color: str) -> str:
    """Dark or light text, whichever has more contrast with `color`."""
    red, green, blue = ((channel / 255) ** 2.2 for channel in channels(color))
    return INK if 0.2126 * red + 0.7152 * green + 0.0722 * blue > 0.2 else WHITE


def hue_of(warps: tuple[int, ...]) -> str:
    """The colour of one warp, the same in every grid. Several warps get the mean of theirs, so it is none of them."""
    hues = [channels(categories(len(_HUES))[warp % len(_HUES)]) for warp in warps]
    mean = "#" + "".join(f"{sum(channel) // len(hues):02x}" for channel in zip(*hues))
    return mix(mean, "#000000", 0.2 * (warps[0] // len(_HUES) % 3))
