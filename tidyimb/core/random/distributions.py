"""Draws from distributions, by the published methods that R uses, so that each takes the same uniform numbers.

The constants are those of the papers. Most methods reject some attempts, and so make one draw at a time.
"""

import math
from collections.abc import Callable
from itertools import accumulate
from statistics import NormalDist
from typing import Any, TypeAlias

from tidyimb.core.arrays import Floats
from tidyimb.core.random.stream import Stream

Uniform: TypeAlias = Callable[[], float]

_LOG_2, _LOG_4 = math.log(2), 1.3862944
_LOG_2_SERIES = [*accumulate(_LOG_2**k / math.factorial(k) for k in range(1, 16)), 1.0]
_GAMMA_SERIES = (0.04166669, 0.02083148, 0.00801191, 0.00144121, -7.388e-5, 2.4511e-4, 2.424e-4)
_MAX_EXPONENT = 709.78  # exp() overflows soon after


def normals(stream: Stream, size: int) -> Floats:
    """Standard normal numbers, by inversion."""
    from scipy.special import ndtri

    found: Floats = ndtri(_finer(*stream.uniform(2 * size).reshape(size, 2).T))
    return found


def _finer(first: Any, second: Any) -> Any:
    """One uniform number from two, since 32 bits are too few for the tails."""
    return (first * 2**27 // 1 + second) / 2**27


def _normal(uniform: Uniform) -> float:
    return NormalDist().inv_cdf(_finer(uniform(), uniform()))


def exponential(uniform: Uniform) -> float:
    """With a mean of 1. Algorithm SA of Ahrens and Dieter (1972)."""
    whole, rest = 0.0, 2 * uniform()
    while rest <= 1:
        whole, rest = whole + _LOG_2, 2 * rest
    rest -= 1
    if rest <= _LOG_2:
        return whole + rest
    count = next(k for k, limit in enumerate(_LOG_2_SERIES, 1) if rest <= limit)
    return whole + _LOG_2 * min(uniform() for _ in range(count))


def beta(uniform: Uniform, shape1: float, shape2: float) -> float:
    """Algorithms BB and BC of Cheng (1978)."""
    small, large = sorted((shape1, shape2))
    total = small + large
    if small > 1:
        a, b, spread, is_swapped = (
            small,
            large,
            math.sqrt((total - 2) / (2 * small * large - total)),
            shape1 > shape2,
        )
    else:
        a, b, spread, is_swapped = large, small, 1 / small, shape1 <= shape2
    while True:
        first, second = uniform(), uniform()
        if small <= 1 and _is_clearly_rejected(first, second, small, large):
            continue
        v = spread * math.log(first / (1 - first))
        w = math.exp(min(v + math.log(a), _MAX_EXPONENT))
        log_ratio = total * (math.log(total) - math.log(b + w)) + (a + 1 / spread) * v - _LOG_4
        if log_ratio >= math.log(first * first * second):
            return (b if is_swapped else w) / (b + w)


def _is_clearly_rejected(first: float, second: float, small: float, large: float) -> bool:
    """BC's first tests. With tiny shapes the last test overflows, and these decide."""
    gap, z = 1 + large - small, first * first * second
    if first < 0.5:
        return second / 4 + z - first * second >= gap * (0.0138889 + 0.0416667 * small) / (
            large / small - 0.777778
        )
    return z >= 0.25 + (0.5 + 0.25 / gap) * small


def binomial(uniform: Uniform, size: float, prob: float) -> int:
    """By inversion if few successes or failures are expected, and otherwise by BTPE."""
    n, p = int(size), min(prob, 1 - prob)
    if n == 0 or p == 0:
        found = 0
    elif n * p < 30:
        found = _search(uniform, (1 - p) ** n, lambda k: p / (1 - p) * ((n + 1) / k - 1), limit=111)
    else:
        found = _btpe(uniform, n, p)
    return n - found if prob > 0.5 else found


def _search(uniform: Uniform, at_zero: float, ratio: Callable[[int], float], limit: int) -> int:
    """Inversion, which walks up from 0 and starts again at `limit`. `ratio(k)` is P(k) / P(k - 1)."""
    while True:
        rest, mass = uniform(), at_zero
        for count in range(limit + 1):
            if rest < mass:
                return count
            rest, mass = rest - mass, mass * ratio(count + 1)


def _btpe(uniform: Uniform, n: int, p: float) -> int:
    """Kachitvichyanukul and Schmeiser (1988): a triangle, two parallelograms and two exponential tails."""
    q, peak = 1 - p, n * p + p
    mode = int(peak)
    radius, middle = int(2.195 * math.sqrt(n * p * q) - 4.6 * q) + 0.5, mode + 0.5
    left, right, height = middle - radius, middle + radius, 0.134 + 20.5 / (15.3 + mode)
    left_rate, right_rate = (
        a * (1 + a / 2) for a in ((peak - left) / (peak - left * p), (right - peak) / (right * q))
    )
    body = radius * (1 + 2 * height)
    with_left_tail = body + height / left_rate
    while True:
        u, v = uniform() * (with_left_tail + height / right_rate), uniform()
        if u <= radius:
            return int(middle - radius * v + u)
        if u <= body:
            x = left + (u - radius) / height
            v = v * height + 1 - abs(middle - x) / radius
        elif u <= with_left_tail:
            x, v = left + math.log(v) / left_rate, v * (u - body) * left_rate
        else:
            x, v = right - math.log(v) / right_rate, v * (u - with_left_tail) * right_rate
        if 0 <= int(x) <= n and 0 < v <= 1 and _btpe_accepts(math.log(v), int(x), mode, n, p):
            return int(x)


def _btpe_accepts(log_v: float, count: int, mode: int, n: int, p: float) -> bool:
    gap, variance = abs(count - mode), n * p * (1 - p)
    log_ratio = (count - mode) * math.log(p / (1 - p)) + sum(
        sign * (math.lgamma(k + 1) + math.lgamma(n - k + 1)) for sign, k in ((1, mode), (-1, count))
    )
    if not 20 < gap < variance / 2 - 1:
        return log_v <= log_ratio
    margin = gap / variance * ((gap * (gap / 3 + 0.625) + 1 / 6) / variance + 0.5)
    if abs(excess := log_v + gap**2 / (2 * variance)) > margin:
        return excess < 0
    # The paper adds two of Stirling's corrections that the exact ratio subtracts, and R follows it.
    return log_v <= log_ratio + 2 * sum(1 / (12 * k) - 1 / (360 * k**3) for k in (count + 1, n - count + 1))


def poisson(uniform: Uniform, mean: float) -> int:
    """By inversion below a mean of 10, and otherwise by algorithm PD of Ahrens and Dieter (1982)."""
    if mean < 10:
        return _search(uniform, math.exp(-mean), lambda k: mean / k, limit=35) if mean else 0
    sd = math.sqrt(mean)
    if (count := math.floor(mean + sd * _normal(uniform))) >= math.floor(mean - 1.1484):
        return count
    if count >= 0:
        u, (exact, approximate) = uniform(), _poisson_masses(count, mean)
        if 6 * mean**2 * u >= (mean - count) ** 3 or approximate * (1 - u) <= exact:
            return count
    while True:
        e, u = exponential(uniform), 2 * uniform() - 1
        if (t := 1.8 + math.copysign(e, u)) > -0.6744:
            exact, approximate = _poisson_masses(count := math.floor(mean + sd * t), mean)
            if 0.1069 / mean * abs(u) <= (exact - approximate) * math.exp(e):
                return count


def _poisson_masses(count: int, mean: float) -> tuple[float, float]:
    """The probability of a count, and that of a normal number being rounded down to it."""
    b1 = 1 / (24 * mean)
    b2 = 0.3 * b1**2
    b3, x = b1 * b2 / 7, (count + 0.5 - mean) ** 2 / mean
    series = 1 + b1 * (x - 1) + b2 * ((x - 6) * x + 3) + b3 * (((x - 15) * x + 45) * x - 15)
    exact = math.exp(count * math.log(mean) - mean - math.lgamma(count + 1))
    return exact, series * math.exp(-x / 2) / math.sqrt(2 * math.pi * mean)


def gamma(uniform: Uniform, shape: float) -> float:
    """With a scale of 1. Algorithm GD of Ahrens and Dieter (1982), or below a shape of 1 their GS (1974)."""
    if shape < 1:
        return _small_gamma(uniform, shape) if shape else 0.0
    s, t = math.sqrt(shape - 0.5), _normal(uniform)

    def log_quotient(t: float) -> float:
        at_zero = sum(term / shape**power for power, term in enumerate(_GAMMA_SERIES, 1))
        return at_zero - s * t + t * t / 4 + 2 * s * s * math.log1p(t / (2 * s))

    if t >= 0 or (5.656854 - 12 * s) * (u := uniform()) <= t**3:
        return (s + t / 2) ** 2
    if s + t / 2 > 0 and math.log(1 - u) <= log_quotient(t):
        return (s + t / 2) ** 2
    if shape <= 3.686:
        centre, width, height = 0.463 + s + 0.178 * s * s, 1.235, 0.195 / s - 0.079 + 0.16 * s
    elif shape <= 13.022:
        centre, width, height = 1.654 + 0.0076 * s * s, 1.68 / s + 0.275, 0.062 / s + 0.024
    else:
        centre, width, height = 1.77, 0.75, 0.1515 / s
    while True:
        e, u = exponential(uniform), 2 * uniform() - 1
        t = centre + math.copysign(width * e, u)
        if t >= -0.71874483771719 and height * abs(u) <= math.expm1(log_quotient(t)) * math.exp(
            e - t * t / 2
        ):
            return (s + t / 2) ** 2


def _small_gamma(uniform: Uniform, shape: float) -> float:
    limit = 1 + shape / math.e
    while True:
        p = limit * uniform()
        x = -math.log((limit - p) / shape) if p >= 1 else math.exp(math.log(p) / shape)
        if exponential(uniform) >= ((1 - shape) * math.log(x) if p >= 1 else x):
            return x


def student(uniform: Uniform, df: float) -> float:
    """A normal number over the root of a mean of squares."""
    return _normal(uniform) / math.sqrt(2 * gamma(uniform, df / 2) / df)
