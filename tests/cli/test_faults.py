"""Warp masks, aliasing, release and acquire, and what a build does that the exact run does not.

Where a test's name says what a GPU does, an H200 did that with such a kernel, for sm_90 and CUDA 13.0."""
import re
import shlex

import helper
import numpy as np

MASKS, FAULTS, ORDERING = (helper.SOURCE / "tests/cli" / name for name in ("masks.cu", "faults.cu", "ordering.cu"))
USUAL = ["--arg", "x=in:rand:f32:64", "--arg", "y=inout:rand:f32:64"]


def marked_kernels(path):
    """The name, the options and the findings of each kernel that follows a launch comment."""
    kernels, options = [], None
    for number, text in enumerate(path.read_text().splitlines(), 1):
        if found := re.match(r"// launch: (.*)", text):
            options = shlex.split(found[1])
        elif options and (found := re.match(r"KERNEL (\w+)", text)):
            kernels.append((found[1], options, []))
            options = None
        elif found := re.search(r"; // ([a-z-]+)$", text):
            kernels[-1][2].append((found[1], number))
    return kernels


def blamed(result):
    return [(finding["cause"], finding["line"]) for finding in result["findings"]]


class Case(helper.TestCase):
    def words(self, path, kernel, *options):
        given = [str(word) for word in options]
        return ["run", path, "--kernel", kernel, "--device", "cpu",
                *([] if "--grid" in given else ["--grid", 1]),
                *([] if "--block" in given else ["--block", 32]),
                *([] if "--build" in given else ["--build", "fmad-on"]),
                *([] if any("rand:" in word for word in given) else USUAL), *given]

    def launch(self, path, kernel, *options, status=0):
        return self.result(*self.words(path, kernel, *options), status=status)

    def stops(self, path, kernel, *options, saying, status=3):
        return self.refused(*self.words(path, kernel, *options), saying=saying, status=status)

    def check_marked(self, path, *options):
        kernels = marked_kernels(path)
        self.assertGreater(len(kernels), 1)
        for kernel, launch, findings in kernels:
            with self.subTest(kernel):
                result = self.launch(path, kernel, *launch, *options, status=int(bool(findings)))
                self.assertEqual(blamed(result), findings)
                for run in result["runs"]:
                    if findings:
                        self.assertFalse(run["bit_exact"])
                    else:
                        self.assertEqual([output["undecided"] for output in run["outputs"]], [0] * len(run["outputs"]))


class WarpMasks(Case):
    def test_each_kernel_has_the_findings_that_it_is_marked_with(self):
        self.check_marked(MASKS, "--build", "fmad-on,debug")

    def test_a_dropped_value_leaves_the_bits_certain(self):
        self.assertTrue(self.launch(MASKS, "drops_what_idle_lanes_give", "--block", 20)["runs"][0]["bit_exact"])

    def test_lanes_that_meet_exchange_their_own_operands(self):
        self.launch(MASKS, "meets_from_two_branches", "--save", "saved")
        x = self.load("saved/input_x.npy")[:32].astype(float)
        wanted = np.empty(32)
        wanted[1::2], wanted[::2] = 2 * (x[::2] + 1), x[1::2] / 3 - x[::2]
        np.testing.assert_allclose(self.load("saved/exact_y.npy")[0, :32], wanted, rtol=1e-14)
        np.testing.assert_allclose(self.load("saved/fmad-on_y.npy")[:32], wanted, atol=1e-6)
        self.launch(MASKS, "votes_from_two_branches", "--save", "votes")
        self.assertEqual(self.load("votes/fmad-on_y.npy")[:32].tolist(), [12 + 67] * 10 + [6 - 67] * 22)

    def test_a_vote_counts_the_lanes_that_have_not_exited_as_a_gpu_does(self):
        self.launch(MASKS, "votes_after_exits", "--save", "saved")
        self.assertEqual(self.load("saved/fmad-on_y.npy")[:32].tolist(), [120] * 20 + [0] * 12)

    def test_a_lane_outside_its_mask_is_always_a_fault_of_a_debug_build_where_a_gpu_traps(self):
        result = self.launch(MASKS, "outsiders_drop_their_shuffle", "--build", "fmad-on,debug", status=1)
        self.assertEqual([(f["cause"], f["build"]) for f in result["findings"]], [("warp-mask", "debug")])

    def test_what_an_idle_lane_leaves_undecided_has_its_line(self):
        result = self.launch(MASKS, "compares_before_it_drops", "--block", 20, status=1)
        self.assertEqual(result["findings"], [])
        self.assertRegex(result["warnings"][0], r"masks\.cu:\d+: this involves a lane that takes no part")

    def test_the_cause_can_be_allowed(self):
        result = self.launch(MASKS, "syncs_outside_the_mask", "--allow", "warp-mask")
        self.assertTrue(result["findings"][0]["allowed"])


class FaultsOfBuilds(Case):
    def test_each_kernel_has_the_findings_that_it_is_marked_with(self):
        self.check_marked(FAULTS)

    def test_a_template_has_its_restricted_pointers_in_a_debug_build_too(self):
        in_place = ["--arg", "u=inout:rand:f32:64", "--arg", "use:u", "--build", "debug"]
        self.assertEqual(self.launch(FAULTS, "scales<64>", *in_place, status=1)["findings"][0]["cause"], "aliasing")

    def test_allowed_aliasing_is_measured(self):
        result = self.launch(FAULTS, "restricts_only_the_output", "--arg", "u=inout:rand:f32:64", "--arg", "use:u",
                             "--allow", "aliasing")
        self.assertEqual(result["runs"][0]["outputs"][0]["measured"], 32)

    def test_a_fault_that_rounding_leads_to_names_its_builds(self):
        result = self.launch(FAULTS, "rounds_past_the_end", "--build", "fmad-on,debug", status=1)
        self.assertEqual([(f["cause"], f["build"]) for f in result["findings"]], [("out-of-bounds", "fmad-on, debug")])
        self.stops(FAULTS, "rounds_into_a_trap", saying="fmad-on: ")

    def test_a_gpu_is_spared_what_only_a_build_would_do_to_it(self):
        mock = {"LD_LIBRARY_PATH": str(helper.BUILD / "tests/gpu/.libs")}
        for path, kernel, cause in ((FAULTS, "rounds_past_the_end", "out-of-bounds"),
                                    (MASKS, "names_lanes_at_a_barrier", "warp-mask")):
            words = [word for word in self.words(path, kernel) if word not in ("--device", "cpu")]
            result = self.result(*words, env=mock, status=1)
            self.assertEqual((result["device"], result["findings"][0]["cause"]), ("cpu", cause))
            self.assertIn("can crash the GPU", " ".join(result["notes"]))

    def test_a_fault_in_code_that_only_one_build_has_names_that_build(self):
        source = self.write("k.cu", """__global__ void k(const float *x, float *y) {
                                       #ifdef __CUDACC_DEBUG__
                                           y[64] = 0;
                                       #endif
                                           y[0] = x[0]; }""")
        for builds in ("fmad-on,debug", "debug,fmad-on"):
            result = self.launch(source, "k", "--block", 1, "--build", builds, status=1)
            self.assertEqual([(f["cause"], f["build"]) for f in result["findings"]], [("out-of-bounds", "debug")])

    def test_the_rows_of_a_fragment_must_be_aligned_for_the_machine_code(self):
        arguments = ["--arg", "in:rand:f16:256", "--arg", "inout:rand:f32:512"]
        self.launch(FAULTS, "multiplies_tiles", *arguments, "--arg", "i32:18", "--arg", "i32:0")
        self.stops(FAULTS, "multiplies_tiles", *arguments, "--arg", "i32:17", "--arg", "i32:0", saying="multiple of 8")

    def test_misaligned_accesses_trap_by_the_layout_of_the_build(self):
        self.stops(FAULTS, "tile_after_three", "--block", 64, saying="'tile', which ptxas put 12 bytes past")
        self.stops(FAULTS, "constant_after_three", "--build", "debug", saying="'eight', which ptxas put 12 bytes past")
        self.stops(FAULTS, "loads_misaligned_rows", saying="misaligned")

    def test_the_layout_of_the_reference_is_not_blamed(self):
        result = self.launch(FAULTS, "tile_after_three_skips_one", "--block", 64, "--save", "saved")
        self.assertEqual(result["runs"][0]["outputs"][0]["undecided"], 0)
        quads = self.load("saved/input_x.npy")[1:33].astype(float).reshape(8, 4).sum(axis=1)
        np.testing.assert_allclose(self.load("saved/exact_y.npy")[0], np.tile(quads, 8), atol=1e-15)

    def test_a_local_array_is_misaligned_only_in_the_build_that_keeps_it_in_memory(self):
        arguments = ["--arg", "in:rand:f16:256", "--arg", "out:f32:32"]
        result = self.launch(FAULTS, "casts_a_local_array", *arguments, "--max-scaled-ulp", 4)
        self.assertEqual(result["runs"][0]["outputs"][0]["measured"], 32)
        self.stops(FAULTS, "casts_a_local_array", *arguments, "--build", "debug", saying="misaligned")

    def test_a_stack_that_only_the_reference_overflows_is_our_limit(self):
        self.stops(FAULTS, "recurses_at_the_tail", saying="too deep for the exact run", status=2)
        self.stops(FAULTS, "recurses_at_the_tail", "--build", "debug", saying="stack overflow")

    def test_an_atomic_on_a_local_variable_stops_the_run(self):
        self.stops(FAULTS, "adds_to_a_local", saying="on a local variable")


class Launches(Case):
    def test_registers_are_allocated_as_on_a_gpu(self):
        self.assertEqual(self.launch(FAULTS, "takes_81_registers", "--block", 640)["runs"][0]["resources"]["registers"], 81)
        self.stops(FAULTS, "takes_81_registers", "--block", 641, saying="allows a block 640 threads", status=2)

    def test_static_and_dynamic_shared_memory_share_one_limit_as_on_a_gpu(self):
        self.launch(FAULTS, "dynamic_after_three", "--block", 64, "--shared", 227 * 1024 - 16)
        self.stops(FAULTS, "dynamic_after_three", "--shared", 227 * 1024 - 15, saying="shared memory", status=2)

    def test_a_grid_is_whole_clusters(self):
        self.launch(FAULTS, "has_clusters", "--grid", 2)
        self.stops(FAULTS, "has_clusters", "--grid", 3, saying="clusters of 2,1,1", status=2)


class ReleaseAndAcquire(Case):
    @staticmethod
    def constants(name):
        listed = re.search(rf"enum {name} {{(.*?)}}", ORDERING.read_text(), re.S)[1]
        return {word: number for number, word in enumerate(re.findall(r"\w+", listed))}

    def verdict(self, kernel, grid, block, *numbers):
        scalars = [word for number in numbers for word in ("--arg", f"i32:{number}")]
        result = self.launch(ORDERING, kernel, "--grid", grid, "--block", block, *scalars, status=(0, 1))
        causes = {finding["cause"] for finding in result["findings"]}
        return causes or ("warned" if any("no fence" in warning for warning in result["warnings"]) else "clean")

    def hand_over(self, writer, reader):
        return self.verdict("hands_over", 3, 1, self.constants("Writer")[writer], self.constants("Reader")[reader])

    def test_what_releases(self):
        for writer, number in self.constants("Writer").items():
            with self.subTest(writer):
                is_sound = number < self.constants("Writer")["ACQUIRE_FENCE"]
                self.assertEqual(self.hand_over(writer, "ACQUIRES"), "clean" if is_sound else {"race"})

    def test_what_acquires(self):
        self.assertEqual({reader: self.hand_over("FENCE", reader) for reader in self.constants("Reader")},
                         {"SEES_AND_FENCES": "clean", "ACQUIRES": "clean", "RELAXED_AND_ACQUIRE_FENCE": "clean",
                          "ONLY_SEES": "warned", "SEES_AND_PASSES_CACHE": "clean", "RELAXED": {"race"},
                          "RELAXED_AND_RELEASE_FENCE": {"race"}})

    def test_each_writer_must_fence_and_each_reader_must_follow_the_one_that_waited(self):
        self.assertEqual([self.verdict("hands_over_a_row", 2, 32, *how) for how in ((32, 1), (1, 1), (32, 0))],
                         ["clean", {"race"}, {"race"}])

    def test_the_libraries_barriers_are_clean(self):
        self.check_marked(ORDERING)

    def test_a_missing_fence_is_no_pass(self):
        writer = self.constants("Writer")["VOLATILE_FLAG"]
        words = ["--grid", 3, "--block", 1, "--max-ulp", 0, "--arg", f"i32:{writer}", "--arg"]
        results = [self.launch(ORDERING, "hands_over", *words, f"i32:{self.constants('Reader')[reader]}")
                   for reader in ("SEES_AND_FENCES", "ONLY_SEES")]
        self.assertEqual([(result["verdict"], result["runs"][0]["bit_exact"]) for result in results],
                         [("PASS", True), ("MEASURED", False)])
        self.assertIn("a fence is missing", results[1]["qualifications"][0])

    def test_what_the_order_of_blocks_decides_is_undecided(self):
        for kernel, measured in ("glances_at_the_flag", 1), ("exchanges_into_one_place", 2):
            with self.subTest(kernel):
                result = self.launch(ORDERING, kernel, "--grid", 2, "--block", 1, "--max-ulp", 0, status=1)
                output = result["runs"][0]["outputs"][0]
                self.assertEqual((output["undecided"], output["measured"]), (1, measured))
                self.assertFalse(result["runs"][0]["bit_exact"])
                self.assertIn("run first, 1 of the elements of y", " ".join(result["warnings"]))

    def test_an_integer_that_any_thread_may_set_is_not_wrong(self):
        result = self.launch(ORDERING, "first_to_swap_wins", "--grid", 2, "--block", 1,
                             "--arg", "y=inout:rand:i32:3:zeros", "--max-ulp", 0, status=1)
        output = result["runs"][0]["outputs"][0]
        self.assertEqual((output["undecided"], output["measured"]), (1, 2))
        self.assertEqual(output.get("worst_order", {}).get("differing", 0), 0)

    def locked(self, weight):
        arguments = "in:rand:f32:4:positive", "y=inout:rand:f32:1:positive", "inout:rand:i32:1:zeros", f"f32:{weight}"
        return self.words(ORDERING, "updates_under_a_lock", "--grid", 4, "--block", 1,
                          *(word for argument in arguments for word in ("--arg", argument)))

    def test_a_lock_that_is_given_back_is_no_output(self):
        result = self.result(*self.locked(1), "--max-ulp", 4)
        self.assertEqual((result["verdict"], result["warnings"]), ("PASS", []))
        self.assertEqual([output["name"] for output in result["runs"][0]["outputs"]], ["y"])

    def test_updates_under_a_lock_that_do_not_commute_fail(self):
        self.fpverify(*self.locked(0.5), "--max-ulp", 4, status=1)
        self.fpverify("explain", *self.locked(0.5)[1:], status=1)
        self.fpverify("explain", *self.locked(1)[1:])

    def test_a_lock_must_keep_out_other_blocks_and_other_warps(self):
        for name, how in self.constants("Exclusion").items():
            for grid, block in (4, 1), (1, 128):
                with self.subTest(name, grid=grid):
                    self.assertEqual(self.verdict("takes_a_lock", grid, block, how),
                                     "clean" if name == "SWAPS_IN_ONE" else {"race"})

    def test_a_wait_must_be_for_all_that_is_read(self):
        for consumer in 0, 15:
            self.assertEqual([self.verdict("waits_for_some", 16, 1, consumer, wanted) for wanted in (15, 1)],
                             ["clean", {"race"}])
        self.assertEqual([self.verdict("takes_its_turn", 8, 1, awaited) for awaited in (8, 1)], ["clean", {"race"}])

    def test_long_queues_for_a_lock_or_a_turn_end(self):
        self.assertEqual(self.verdict("takes_a_lock", 1000, 64, 0), "clean")
        self.assertEqual(self.verdict("takes_its_turn", 2000, 1, 2000), "clean")

    def test_a_swap_that_is_not_tried_again_loses_terms(self):
        for tries, status in (-1, 0), (1, 1):
            self.launch(ORDERING, "adds_by_swapping", "--grid", 4, "--block", 1, "--max-ulp", 4, "--arg", f"i32:{tries}",
                        status=status)
