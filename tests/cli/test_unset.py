"""A read of unset memory is a finding when an output depends on it, and not otherwise."""
import json

import helper


class UnsetReads(helper.TestCase):
    def launch(self, kernel, *numbers, status=0):
        scalars = [word for number in numbers for word in ("--arg", f"i32:{number}")]
        done = self.fpverify("run", helper.SOURCE / "tests/cli/unset.cu", "--kernel", kernel, "--grid", 1, "--block", 32,
                             "--fmad=on", "--device", "cpu", "--arg", "in:rand:f32:32", "--arg", "out:f32:32", *scalars,
                             "--json", "-", status=status)
        return json.loads(done.stdout)

    def test_a_dropped_value_is_only_a_warning(self):
        result = self.launch("spare_threads", 20, 20)
        self.assertEqual(result["findings"], [])
        self.assertIn("no output depends on it", result["warnings"][0])
        self.assertTrue(result["runs"][0]["bit_exact"])

    def test_garbage_times_zero_is_a_use(self):
        result = self.launch("spare_threads", 20, 21, status=1)
        self.assertEqual([(f["cause"], f["line"]) for f in result["findings"]], [("uninitialised", 9)])
        self.assertEqual(result["runs"][0]["outputs"][0]["undecided"], 1)

    def test_setting_a_bit_field_is_no_use(self):
        result = self.launch("bit_fields")
        self.assertEqual((result["findings"], result["warnings"]), ([], []))
        self.assertEqual(result["runs"][0]["outputs"][0]["undecided"], 0)

    def test_a_variable_without_a_first_value_is_found_where_it_is_used(self):
        result = self.launch("bare_sum", 0, status=1)
        self.assertEqual([(f["cause"], f["line"]) for f in result["findings"]], [("uninitialised", 33)])
        self.assertEqual(self.launch("bare_sum", 1)["runs"][0]["outputs"][0]["undecided"], 0)

    def test_only_the_unset_bytes_of_a_copied_struct_are_undecided(self):
        result = self.launch("copies_structs", 0)
        self.assertEqual((result["findings"], result["runs"][0]["outputs"][0]["undecided"]), ([], 0))
        self.assertEqual(self.launch("copies_structs", 1, status=1)["findings"][0]["cause"], "uninitialised")

    def test_an_unset_local_is_not_blamed_for_what_a_tie_leaves_undecided(self):
        result = self.launch("reserves_slots")  # its counter is measured
        self.assertEqual(result["verdict"], "MEASURED")
        self.assertEqual((result["findings"], result["runs"][0]["outputs"][0]["undecided"]), ([], 32))

    def test_a_shuffle_from_an_idle_lane_matters_only_if_its_value_is_kept(self):
        self.assertTrue(self.launch("ragged_shuffle", 20, 19)["runs"][0]["bit_exact"])
        kept = self.launch("ragged_shuffle", 20, 20, status=1)
        self.assertEqual((kept["findings"][0]["cause"], kept["runs"][0]["bit_exact"]), ("warp-mask", False))
