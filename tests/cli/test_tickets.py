"""Tickets and allowed races follow the emulator's order, and the report says so."""
from itertools import accumulate

import helper
import numpy as np
from test_exact import ExactCase, rationals, uniform

SOURCE = helper.SOURCE / "tests/cli/tickets.cu"
X = uniform(128, 0.5, 2)
THIRDS = [x / 3 for x in rationals(X)]
CAVEAT = "the result holds for the emulator's order of threads"


class Case(ExactCase):
    def check(self, kernel, size, *scalars, grid=2, block=64, options=(), x=X):
        return self.launch(kernel, x, f"y=inout:rand:f32:{size}:zeros", *scalars, source=SOURCE, grid=grid,
                           block=block, options=["--max-ulp", 16, *options])

    def assert_verdict(self, verdict, *qualifications):
        self.assertEqual((self.latest["verdict"], self.latest["qualifications"]), (verdict, list(qualifications)))

    def output(self):
        return next(output for output in self.latest["runs"][0]["outputs"] if output["name"] == "y")

    def causes(self):
        return {finding["cause"] for finding in self.latest["findings"]}


class FreeOfOrder(Case):
    def test_the_last_block_has_the_total(self):
        self.check("last_block", 1, "u32:3", grid=4, block=32)
        self.assert_close(self.exact("y"), [sum(THIRDS)], 90)
        self.assert_verdict("PASS", CAVEAT)

    def test_a_queue_gives_each_item_to_some_thread(self):
        self.check("work_queue", 128, "u32:128", block=8)
        self.assert_close(self.exact("y"), THIRDS, 90)
        self.assert_verdict("PASS", CAVEAT)

    def test_a_total_of_shares_is_measured_in_every_order(self):
        self.check("queue_into_total", 1, "u32:128", grid=4, block=1)
        self.assert_close(self.exact("y"), [sum(THIRDS)], 90)
        self.assert_verdict("PASS", CAVEAT)
        self.assertIn("noise", self.output())

    def test_a_look_back_only_rounds_otherwise_in_other_orders(self):
        for draws in 0, 1:
            with self.subTest(draws=draws):
                self.check("looks_back", 40, f"i32:{draws}", "i32:1", grid=40, block=1)
                self.assert_close(self.exact("y"), list(accumulate(THIRDS[:40])), 90)
                self.assert_verdict("PASS", *[CAVEAT] * draws)
                self.assertIn("noise", self.output())


class BoundToOrder(Case):
    def test_a_compaction_is_measured_in_the_order_of_threads(self):
        kept = [third for third, x in zip(THIRDS, X) if x > 1]
        for kernel in "compacts", "compacts_by_warps", "compacts_by_groups", "compacts_by_blocks":
            with self.subTest(kernel):
                self.check(kernel, len(kept), "f32:0.1", options=["--fmad=on"])
                self.assert_close(self.exact("y"), kept, 90)
                self.assert_verdict("PASS", CAVEAT)
                self.assertIn("output y holds the same values in other places", " ".join(self.latest["notes"]))
                self.assertFalse(self.latest["runs"][0]["bit_exact"])

    def test_so_is_a_hash_table(self):
        self.check("fills_a_hash_table", 128, block=16)
        self.assert_close(sorted(self.exact("y")[:32]), sorted(THIRDS[:32]), 90)
        self.assert_verdict("PASS", CAVEAT)

    def test_a_build_that_draws_otherwise_has_no_error_to_measure(self):
        """One product lies below the bound until it is rounded, and all later slots move by one."""
        products = X * np.float32(0.1)
        raised = products[products > X.astype(np.float64) * float(np.float32(0.1))][0]
        self.check("compacts", 128, f"f32:{float(raised).hex()}")
        self.assertEqual((self.output()["measured"], self.output()["undecided"]), (0, np.sum(products >= raised)))
        self.assertEqual(self.latest["verdict"], "FAIL")
        self.assertIn("in fmad-off they do not reach their atomics", " ".join(self.latest["warnings"]))

    def test_values_that_change_with_the_order_are_measured_and_do_not_pass(self):
        self.check("queue_into_shares", 4, "u32:128", grid=4, block=1)
        self.assert_close(self.exact("y"), [sum(THIRDS), 0, 0, 0], 90)
        self.assert_verdict("MEASURED", CAVEAT, "output y has other values in other orders")

    def test_on_a_gpu_only_what_is_free_of_order_is_measured(self):
        result = self.result("run", helper.SOURCE / "tests/gpu/kernels.cu", "--kernel", "append", "--grid", 1,
                             "--block", 5, "--arg", "out:i32:1", "--arg", "out:i32:5", "--fmad=on", "--device", "gpu",
                             env={"LD_LIBRARY_PATH": str(helper.BUILD / "tests/gpu/.libs")})
        self.assertEqual([(output["measured"], output["undecided"], output["differing"])
                          for output in result["runs"][0]["outputs"]], [(1, 0, 0), (0, 5, 0)])
        self.assertIn("--device cpu", " ".join(result["warnings"]))

    def test_explain_blames_no_slot(self):
        result = self.result("explain", SOURCE, "--kernel", "compacts", "--grid", 2, "--block", 64, "--device", "cpu",
                             "--arg", "in:rand:f32:128", "--arg", "inout:rand:f32:128:zeros", "--arg", "f32:0",
                             "--fmad=off")
        self.assertEqual((result["verdict"], result["findings"]), ("PASS", []))

    def test_a_sample_does_not_know_its_tickets(self):
        self.check("compacts", 128, "f32:0", grid=4, block=32, options=["--sample", 2])
        self.assertEqual(self.output()["measured"], 0)
        self.assertIn("outside the sample", " ".join(self.latest["warnings"]))


class Faults(Case):
    def test_a_ticket_vouches_for_a_total_only_after_a_fence(self):
        for fences, verdict in ((1, "PASS"), (0, "MEASURED")):
            self.check("reads_atomic_total", 1, f"u8:{fences}", grid=4, block=1)
            self.assertEqual((self.latest["verdict"], self.latest.get("lacks_fence", False)), (verdict, not fences))

    def test_the_barrier_of_a_tile_does_not_order_other_tiles(self):
        for reader in (0, 127):
            for meets in (0, 1):
                self.check("tiles_pass_sums", 1, f"u32:{reader}", f"u8:{meets}", grid=1, block=128)
                self.assertEqual("race" in self.causes(), not meets)

    def test_a_block_that_sums_too_early_races(self):
        self.check("last_block", 1, "u32:2", grid=4, block=32)
        self.assertEqual((self.latest["verdict"], self.causes()), ("FAIL", {"race"}))

    def test_another_order_brings_out_an_overrun(self):
        self.check("overruns_in_another_order", 4, grid=4, block=1)
        self.assertIn("out-of-bounds", self.causes())

    def test_a_race_is_reported_though_another_order_would_trap(self):
        self.check("races_and_traps_in_another_order", 1, grid=2, block=1)
        self.assertEqual(self.causes(), {"race"})

    def test_a_ticket_does_not_excuse_a_look_back_that_does_not_wait(self):
        for draws in 0, 1:
            with self.subTest(draws=draws):
                self.check("looks_back", 16, f"i32:{draws}", "i32:0", grid=16, block=1)
                self.assertEqual(self.latest["verdict"], "FAIL")


class AllowedRaces(Case):
    def test_the_last_lane_wins_whether_or_not_its_value_is_exact(self):
        for first, last in ((1, 3), (3, 1)):
            self.check("races_between_lanes", 1, grid=1, block=2, x=np.float32([first, last]), options=["--allow", "race"])
            self.assertLessEqual(self.output()["max_ulp"], 0.5)

    def test_it_is_listed_and_measured(self):
        self.check("harmless_race", 32, grid=1, block=32)
        self.assertEqual(self.output()["undecided"], 32)
        self.check("harmless_race", 32, grid=1, block=32, options=["--allow", "race"])
        self.assert_close(self.exact("y"), [sum(THIRDS[:32])] * 32, 90)
        self.assert_verdict("PASS", CAVEAT, "1 finding allowed")
        self.assertEqual(self.causes(), {"race"})
        self.assertFalse(self.latest["runs"][0]["bit_exact"])

    def test_one_that_changes_the_result_does_not_pass(self):
        self.check("races_between_blocks", 9, grid=8, block=1, options=["--allow", "race"])
        self.assert_close(self.exact("y")[1:], list(accumulate(THIRDS[:8])), 90)
        self.assert_verdict("MEASURED", CAVEAT, "output y has other values in other orders", "1 finding allowed")
