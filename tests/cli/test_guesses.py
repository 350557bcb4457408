"""What threads learn from one whose path is hard to decide is right or undecided."""
import helper
import numpy as np
from test_exact import ExactCase

SOURCE = helper.SOURCE / "tests/exact/guesses.cu"


def with_one(value):
    x = np.ones(64, np.float32)
    x[3] = value
    return x


class Neighbours(ExactCase):
    def test_a_thread_that_floats_lose_still_counts(self):
        for kernel in ("share_of_a_sum", "slot_of_a_sum", "barrier_count", "active_lanes", "late_write",
                       "exchange_in_thread_order"):
            for far, wanted in ((1000, 64), (5000, None)):
                with self.subTest(kernel=kernel, far=far):
                    result = self.launch(kernel, with_one(far), "out:f32:1", source=SOURCE, block=64,
                                         options=["--max-ulp", 1])
                    self.assertEqual(self.exact(1), [wanted])
                    self.assertFalse(result["passed"])

    def test_an_input_that_may_be_written_is_not_proven_to_stay(self):
        self.launch("writes_its_input", with_one(1), "out:f32:64", source=SOURCE, block=64)
        self.assertEqual(self.undecided(), {"0": 64, "1": 0})
