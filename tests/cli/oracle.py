"""Judges a saved run in rational arithmetic, which shares nothing with fpverify."""
import math
import unittest
from collections.abc import Iterable
from fractions import Fraction
from pathlib import Path

import numpy as np

PROMISED_ULP = 2**-10


def rationals(array: np.ndarray) -> np.ndarray:
    return np.array([Fraction(float(value)) for value in array.flat], dtype=object).reshape(array.shape)


def load_exact(path: Path) -> np.ndarray:
    """The values of an exact_K.npy."""
    return rationals(np.load(path)).sum(axis=0)


def ulp(value: Fraction, limits: np.finfo) -> Fraction:
    exponent = limits.minexp
    if value:
        exponent = abs(value.numerator).bit_length() - value.denominator.bit_length()
        exponent -= abs(value) < Fraction(2)**exponent
    return Fraction(2)**(min(max(exponent, limits.minexp), limits.maxexp - 1) - limits.nmant)


def check_statistics(test: unittest.TestCase, output: dict, computed: np.ndarray, truth: list[Fraction],
                     units: list[Fraction]) -> None:
    errors, missed_zeros, non_finite = [], 0, 0
    for value, exact, unit in zip(computed.ravel().tolist(), truth, units, strict=True):
        if math.isfinite(value) and (exact or not value):
            errors.append(float(abs(Fraction(value) - exact) / unit))
        elif math.isfinite(value):
            missed_zeros += 1
        elif (
            math.isinf(value)
            and (exact if value > 0 else -exact) >= Fraction(float(np.finfo(computed.dtype).max)) + unit / 2
        ):
            errors.append(0)
        else:
            non_finite += 1
    test.assertEqual([output[key] for key in ("count", "missed_zeros", "non_finite", "undecided")],
                     [computed.size, missed_zeros, non_finite, 0])
    test.assertEqual(sum(bucket["count"] for bucket in output["histogram"]), len(errors))
    test.assertGreaterEqual(output["correctly_rounded"], sum(error < 0.5 - PROMISED_ULP for error in errors))
    test.assertLessEqual(output["correctly_rounded"], sum(error <= 0.5 + PROMISED_ULP for error in errors))
    for key, figure in ("max_ulp", max(errors, default=0)), ("mean_ulp", sum(errors) / max(len(errors), 1)):
        test.assertAlmostEqual(output[key], figure, delta=PROMISED_ULP + 1e-9 * figure, msg=key)


def check_output(test: unittest.TestCase, result: dict, saved: Path, name: str,
                 true_values: Iterable[Fraction]) -> None:
    """The saved exact values are the true ones, and every run's figures follow from its saved output."""
    truth = list(true_values)
    computed = [np.load(saved / f"{run['build']}_{name}.npy") for run in result["runs"]]
    units = [ulp(value, np.finfo(computed[0].dtype)) for value in truth]
    ours = load_exact(saved / f"exact_{name}.npy")
    test.assertLessEqual(max(abs(a - b) / unit for a, b, unit in zip(ours, truth, units, strict=True)), PROMISED_ULP)
    for run, values in zip(result["runs"], computed):
        with test.subTest(build=run["build"], output=name):
            check_statistics(test, next(o for o in run["outputs"] if o["name"] == name), values, truth, units)
