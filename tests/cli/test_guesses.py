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

    def test_only_an_ordered_store_decides_what_a_tie_may_have_written(self):
        for kernel, blocks, undecided in (("may_race", 1, 1), ("may_race", 2, 1), ("may_store_before_a_barrier", 1, 0),
                                          ("may_store_before_its_own", 2, 0)):
            with self.subTest(kernel=kernel, blocks=blocks):
                self.launch(kernel, with_one(1), "out:f32:64", source=SOURCE, block=64 // blocks, grid=blocks,
                            options=["--threads", 1])
                self.assertEqual(self.undecided(), {"1": undecided})

    def test_an_input_that_may_be_written_is_not_proven_to_stay(self):
        self.launch("writes_its_input", with_one(1), "out:f32:64", source=SOURCE, block=64)
        self.assertEqual(self.undecided(), {"0": 64, "1": 0})


class Blame(ExactCase):
    def test_an_unwritten_element_is_one_that_a_build_leaves(self):
        result = self.launch("floats_skip_the_store", with_one(30), "out:f32:64", source=SOURCE, block=64)
        self.assertEqual([(found["cause"], found["affected"]) for found in result["findings"]], [("unwritten", 1)])
        result = self.launch("reals_skip_the_store", with_one(30), "out:f32:64", source=SOURCE, block=64)
        self.assertEqual((result["findings"], result["runs"][0]["outputs"][0]["missed_zeros"]), ([], 1))

    def test_an_assertion_that_only_real_numbers_fail_is_no_failure_of_the_kernel(self):
        launch = ["run", SOURCE, "--kernel", "assertion_of_floats", "--grid", 1, "--block", 1, "--fmad=off", "--arg"]
        self.refused(*launch, "in:rand:f32:1:ones", "--arg", "out:f32:1", saying="there is no exact result")
        self.refused(*launch, "in:rand:f32:1:constant(1e12)", "--arg", "out:f32:1", saying="failed assert", status=3)
