"""Bulk and tensor copies, mbarriers and clusters. With a GPU, the sound kernels must give the same there."""
import hashlib
import importlib.util

import helper
import numpy as np

PIPELINES, BOXES = (helper.SOURCE / "tests/copies" / name for name in ("pipelines.cu", "boxes.cu"))
SPEC = importlib.util.spec_from_file_location("boxes", helper.SOURCE / "tests/copies/boxes.py")
assert SPEC and SPEC.loader
boxes = importlib.util.module_from_spec(SPEC)
SPEC.loader.exec_module(boxes)

# Of the tensors and tiles that an H200 left, with CUDA 13.0.
BOXES_DIGEST = "112c54548007b1d8f6f6f7861c5543f392c6ee274913d8faad08d81fde366da4"


class Case(helper.TestCase):
    def words(self, kernel: str, arguments: list[str], *options: helper.Word, grid: helper.Word = 1,
              block: int = 32) -> list[helper.Word]:
        return ["run", BOXES if kernel == "boxes" else PIPELINES, "--kernel", kernel, "--arch", "sm_90a", "--build",
                "fmad-on", "--grid", grid, "--block", block, *options,
                *(word for argument in arguments for word in ("--arg", argument))]

    def sound(self, words: list[helper.Word], *, bit_exact: bool = True) -> np.ndarray:
        """Returns y, which must be decided throughout."""
        result = self.result(*words, "--device", "cpu", "--save", "cpu")
        self.assertEqual(result["findings"], [])
        self.assertEqual(result["runs"][0]["bit_exact"], bit_exact)
        self.assertEqual({output["undecided"] for output in result["runs"][0]["outputs"]}, {0})
        if helper.has_gpu() and bit_exact:
            self.fpverify(*words, "--device", "gpu", "--save", "gpu")
            self.assertEqual(self.load("gpu/fmad-on_y.npy").tobytes(), self.load("cpu/fmad-on_y.npy").tobytes())
        return self.load("cpu/fmad-on_y.npy")

    def faulty(self, words: list[helper.Word], saying: str, cause: str = "race") -> None:
        findings = self.result(*words, "--device", "cpu", status=1)["findings"]
        self.assertEqual({finding["cause"] for finding in findings}, {cause})
        self.assertIn(saying, str(findings))

    def given(self) -> np.ndarray:
        return self.load("cpu/input_x.npy").astype(np.float64)

    def assert_exact(self, wanted: np.ndarray) -> None:
        np.testing.assert_allclose(self.load("cpu/exact_y.npy")[0].ravel(), wanted.ravel(), rtol=1e-14, atol=1e-14)


class BulkCopies(Case):
    def summing(self, mistake: int) -> list[helper.Word]:
        return self.words("staged_sum", ["x=in:rand:f32:6x128", "y=out:f32:128", f"i32:{mistake}"], block=160)

    def storing(self, mistake: int) -> list[helper.Word]:
        return self.words("stored_thirds", ["x=in:rand:f32:2x32", "y=out:f32:2x32", f"i32:{mistake}"])

    def test_a_pipeline_brings_its_data(self) -> None:
        self.sound(self.summing(0))
        self.assert_exact(self.given().sum(axis=0))

    def test_a_stage_is_used_between_its_two_waits(self) -> None:
        self.faulty(self.summing(1), "no wait at the copy's mbarrier")
        self.faulty(self.summing(2), "by an asynchronous copy, and thread")

    def test_bytes_that_never_come_are_a_deadlock(self) -> None:
        self.refused(*self.summing(3), "--device", "cpu", status=3,
                     saying="parity 0 at byte 0 of 'full', an mbarrier that expects 16 more bytes than its copies bring")

    def test_an_mbarrier_is_initialised_before_its_use_and_its_answer_is_heeded(self) -> None:
        def fetching(mistake: int) -> list[helper.Word]:
            return self.words("fetched", ["x=in:rand:f32:32", "y=out:f32:32", f"i32:{mistake}"])

        self.sound(fetching(0))
        self.faulty(fetching(1), "arrives or waits at byte 0 of shared array 'full'", cause="uninitialised")
        self.faulty(fetching(2), "no barrier after mbarrier.init")
        self.faulty(fetching(3), "no wait at the copy's mbarrier")

    def test_a_size_is_a_multiple_of_16(self) -> None:
        self.refused(*self.summing(4), "--device", "cpu", status=3, saying="not a multiple of 16")

    def test_wgmma_reads_until_its_group_is_waited_for(self) -> None:
        def multiplying(mistake: int) -> list[helper.Word]:
            return self.words("staged_product", ["x=in:rand:f16:6x9x2x8x8", "y=out:f32:512", f"i32:{mistake}"], block=160)

        self.sound(multiplying(0))
        rows = self.given().transpose(1, 3, 0, 2, 4).reshape(72, -1)
        self.assert_exact((rows[:64] @ rows[64:].T).reshape(4, 2, 8, 4, 2).transpose(0, 2, 3, 1, 4))
        self.faulty(multiplying(1), "no wgmma.wait_group")
        self.refused(*multiplying(2), "--device", "cpu", status=3, saying="(address & 0x3ffff) >> 4")

    def test_unset_accumulators_do_not_hide_an_unset_factor(self) -> None:
        words = self.words("unset_factor", ["y=out:f32:128"], "--device", "cpu", block=128)
        [finding] = self.result(*words, status=1)["findings"]
        self.assertTrue(finding["message"].endswith("of shared array 'b', which nothing has written"), finding)

    def test_real_values_travel_through_a_store(self) -> None:
        self.sound(self.storing(0))
        self.assert_exact(self.given() / [[1], [3]])

    def test_a_store_needs_its_fence_and_its_waits(self) -> None:
        self.faulty(self.storing(1), "no fence.proxy.async")
        self.faulty(self.storing(2), "no cp.async.bulk.wait_group.read")
        self.faulty(self.storing(3), "no cp.async.bulk.wait_group without .read")

    def test_a_reduction_adds_in_no_fixed_order(self) -> None:
        self.sound(self.words("reduced", ["x=in:rand:f32:5x32", "y=out:f32:32"], grid=5), bit_exact=False)
        self.assert_exact(self.given().sum(axis=0))

    def test_a_reduction_keeps_subnormals_as_an_h200_does(self) -> None:
        tiny = (np.arange(1, 33, dtype=np.uint32) * 1000).view(np.float32)
        self.write("x.npy", tiny)
        found = self.sound(self.words("reduced", ["x=in:x.npy", "y=out:f32:32"]), bit_exact=False)
        self.assertEqual(found.tobytes(), tiny.tobytes())

    def test_a_copy_that_may_have_been_another_brings_nothing_decided(self) -> None:
        words = self.words("chosen", ["x=in:rand:f32:2x32", "y=out:f32:2x32"], "--device", "cpu", grid=2)
        result = self.result(*words, status=1)
        self.assertEqual((result["findings"], result["runs"][0]["outputs"][0]["undecided"]), ([], 64))

    def test_a_clock_is_doubted_only_where_it_can_change_a_result(self) -> None:
        for mistake in (0, 1):
            self.sound(self.words("timed", ["x=in:rand:f32:1", "y=out:f32:1", f"i32:{mistake}"], block=1),
                       bit_exact=not mistake)


class Clusters(Case):
    def rotating(self, mistake: int, *options: helper.Word) -> list[helper.Word]:
        return self.words("rotated", ["x=in:rand:f32:2x8x32", "y=out:f32:2x8x32", f"i32:{mistake}"], *options, grid="8,2")

    def exchanging(self, mistake: int) -> list[helper.Word]:
        self.write("x.npy", np.arange(64, dtype=np.int32) ** 2)
        return self.words("exchanged", ["x=in:x.npy", "y=out:i32:2x4x32", f"i32:{mistake}"], grid=2)

    def test_blocks_read_each_others_real_values(self) -> None:
        for size in (1, 4):
            self.sound(self.rotating(0, "--cluster", size))
            self.assert_exact(np.roll(self.given().reshape(-1, size, 32), -1, axis=1) / 3)
        self.sound(self.rotating(0, "--cluster", "8,2"))
        self.assert_exact(np.roll(self.given().reshape(16, 32), -1, axis=0) / 3)

    def test_a_sampled_block_brings_its_cluster(self) -> None:
        result = self.result(*self.rotating(0, "--cluster", 4), "--device", "cpu", "--sample", 5)
        self.assertEqual(result["findings"], [])
        self.assertEqual((result["sampling"]["checked"], result["runs"][0]["outputs"][0]["count"]), (8, 8 * 32))
        self.assertNotIn("sampling", self.result(*self.rotating(0, "--cluster", "4,2"), "--device", "cpu", "--sample", 9))
        self.assertLessEqual(result["runs"][0]["outputs"][0]["max_ulp"], 0.5)

    def test_another_blocks_memory_is_used_between_two_barriers(self) -> None:
        self.faulty(self.rotating(1, "--cluster", 4), "with nothing to order the two")
        self.faulty(self.rotating(2, "--cluster", 4), "nothing keeps that block from exiting first")
        self.faulty(self.rotating(3, "--cluster", 4), "near no buffer", cause="out-of-bounds")

    def test_blocks_send_to_each_other(self) -> None:
        sent = (np.arange(64) ** 2).reshape(2, 32)[::-1]
        wanted = [sent[:, ::-1], sent, sent + 1000 + np.arange(32), [[64] * 32, [0] * 32]]
        np.testing.assert_array_equal(self.sound(self.exchanging(0)), np.stack(wanted, axis=1))
        self.faulty(self.exchanging(1), "no wait at the copy's mbarrier")
        self.faulty(self.exchanging(2), "atomically updates")

    def test_the_special_registers(self) -> None:
        found = self.sound(self.words("whereabouts", ["y=out:i32:6x4x11"], "--cluster", "2,3", grid="4,6", block=1))
        self.assertEqual(found.tolist(), [[[x // 2, y // 3, 2, x % 2, y % 3, 3, y % 3 * 2 + x % 2, 5, 7, 1,
                                            (x % 2, y % 3) == (1, 0)]
                                           for x in range(4)] for y in range(6)])

    def test_sizes_that_cuda_refuses(self) -> None:
        self.refused(*self.rotating(0, "--cluster", 3), saying="not made of whole clusters of 3,1,1")
        self.refused(*self.rotating(0, "--cluster", "8,2,2"), saying="CUDA allows 1 to 16")
        self.refused(*self.exchanging(0), "--cluster", 1, saying="requires clusters of 2,1,1")


class TensorCopies(Case):
    def casting(self, source: str, row: int = 0) -> list[helper.Word]:
        arguments = [f"{{i32:{row},x=map({source})}}", "y=&map(out:f32:8x32,box=8x32,swizzle=128)"]
        return self.words("multicast", arguments, grid=2)

    def test_maps_as_arguments_and_what_lies_outside_them(self) -> None:
        found = self.sound(self.casting("in:rand:f32:9x32,shape=7x27,strides=32x1,box=4x32,swizzle=128", row=1))
        np.testing.assert_array_equal(found, np.pad(2 * self.given()[1:7, :27], ((0, 2), (0, 5))))

    def test_a_map_of_tf32_rounds_and_the_reference_does_not(self) -> None:
        words = self.casting("in:rand:f32:8x32,box=4x32,swizzle=128,type=tf32")
        self.assertFalse((self.sound(words).view(np.uint32) % (1 << 13)).any())
        self.assert_exact(2 * self.given())

    def test_a_map_that_overstates_its_buffer_reads_out_of_bounds(self) -> None:
        self.faulty(self.casting("in:rand:f32:7x32,shape=8x32,box=4x32,swizzle=128"), "buffer 'x'", cause="out-of-bounds")

    def storing_ones(self, kernel: str, row: int) -> list[helper.Word]:
        return self.words(kernel, ["y=map(out:f32:8x32,box=8x32,swizzle=128)", f"i32:{row}"], "--device", "cpu")

    def test_each_field_of_a_map_is_part_of_the_input(self) -> None:
        maps = ["box=4x32", "box=2x32", "box=4x32,swizzle=128", "box=4x32,type=tf32", "box=4x32,shape=7x32,strides=32x1",
                "box=4x32,shape=7x32,strides=36x1"]
        hashes = [self.result(*self.words("ones", [f"y=map(inout:rand:f32:8x32,{words})", "i32:0"], "--device", "cpu"))
                  ["input_hash"] for words in [*maps, maps[0]]]
        self.assertEqual(hashes[-1], hashes[0])
        self.assertEqual(len(set(hashes)), len(maps))

    def test_a_map_that_was_copied_to_local_memory_is_refused(self) -> None:
        self.refused(*self.storing_ones("ones_by_copied_map", 0), status=3, saying="__grid_constant__")

    def test_a_tile_that_starts_within_a_swizzles_pattern_is_remarked_on(self) -> None:
        for row in (8, 1):
            self.assertEqual("starts part-way" in str(self.result(*self.storing_ones("ones", row))), row == 1)

    def test_maps_that_cuda_refuses(self) -> None:
        for words, saying in (("", "box= needs"), (",box=4x33", "not a multiple of 16"), (",box=257x4", "1 to 256"),
                              (",box=4x32,swizzle=64", "longer than its swizzle"), (",box=4x0", "numbers in range"),
                              (",box=4x32,strides=33x1", "a stride is not"), (",swizzle=96", "is not box=")):
            self.refused(*self.casting("in:rand:f32:8x32" + words), saying=saying)

    def test_random_copies_give_a_gpus_bits(self) -> None:
        count = 240
        drawn = boxes.draw(4, count, [boxes.LOAD] * 8 + [boxes.STORE] * 4 + [boxes.ADD] * 4 + list(boxes.REDUCED))
        for name, array in drawn.items():
            self.write(f"{name}.npy", array)
        arguments = ["in:rows.npy", "tensors=inout:tensors.npy", "tiles=inout:tiles.npy", f"in:rand:u32:{count}x32",
                     f"done=out:i32:{count}"]
        for device in ["gpu"] * helper.has_gpu() + ["cpu"]:
            result = self.result(*self.words("boxes", arguments, grid=count), "--device", device, "--save", device)
            self.assertEqual([output["name"] for output in result["runs"][0]["outputs"]], ["tensors", "tiles", "done"])
            self.assertTrue(self.load(f"{device}/fmad-on_done.npy").all())
            left = b"".join(self.load(f"{device}/fmad-on_{name}.npy").tobytes() for name in ("tensors", "tiles"))
            self.assertEqual(hashlib.sha256(left).hexdigest(), BOXES_DIGEST, device)
