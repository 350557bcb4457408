"""Random tensor copies for boxes.cu. They depend only on Python's own generator, so that checksums last."""
import math
import random

import numpy as np

TILE_BYTES, TENSOR_BYTES = 8192, 16384
U8, U16, U32, S32, U64, S64, F16, F32, F32_FTZ, F64, BF16, TF32, TF32_FTZ = range(13)
ELEMENT_BYTES = [1, 2, 4, 4, 8, 8, 2, 4, 4, 8, 2, 4, 4]
LOAD, STORE, ADD, MIN, MAX, INC, DEC, AND, OR, XOR = range(10)
REDUCED = {ADD: [U32, S32, U64, F16, F32, BF16], MIN: [U32, S32, U64, S64, F16, BF16], INC: [U32], AND: [U32, U64]}
REDUCED |= {MAX: REDUCED[MIN], DEC: REDUCED[INC], OR: REDUCED[AND], XOR: REDUCED[AND]}
# Zeros, subnormals, ties of tf32, the largest numbers, infinities and NaNs, for floats of 32 and of 16 bits.
EDGES = [0, 1, 0x1000, 0x3000, 0x7FF000, 0x3F801000, 0x3F803000, 0x7F7FFFFF, 0x7F800000, 0x7F800001, 0x7FC12345,
         0x7FFFFFFF, 0x7C007C00, 0x7C017E55, 0x7BFF7BFF, 0x7F807F81, 0x00010001, 0x80000000, 0x8000]


def draw_row(rng: random.Random, operation: int, kind: int | None = None) -> list[int]:
    """A `Row` whose tensor and box fit their memory. The box often reaches outside the tensor."""
    if kind is None:
        kind = rng.choice(REDUCED[operation]) if operation in REDUCED else rng.randrange(13)
    element = ELEMENT_BYTES[kind]
    rank, swizzle = rng.randint(1, 5) if operation <= STORE else 2, rng.randrange(4)
    while True:
        chunks = rng.choice([1 << swizzle, rng.randint(1, 1 << swizzle)]) if swizzle else rng.randint(1, 12)
        side = [0, 0, 40, 9, 5, 4][rank]
        box = [chunks * 16 // element] + [rng.randint(1, side) for _ in range(1, rank)]
        step = [1] + [rng.choice([1, 1, rng.randint(1, 8)]) for _ in range(1, rank)]
        size = [rng.randint(1, 2 * length) for length in box]
        start = [rng.randint(-length if operation == LOAD else 0, whole) if rng.random() < 0.5 else 0
                 for length, whole in zip(box, size)]
        start[0] -= start[0] % (16 // element)
        strides = [(size[0] * element + 15) // 16 * 16 + 16 * rng.randrange(3)]
        for whole in size[1:]:
            strides.append(strides[-1] * whole + 16 * rng.randrange(3))
        rows = math.prod(-(-length // every) for length, every in zip(box[1:], step[1:]))
        offset = 128 * rng.choice([0, rng.randrange(16)])
        if strides[-1] <= TENSOR_BYTES and offset + rows * 16 * max(chunks, 1 << swizzle) + 128 <= TILE_BYTES:
            break
    fill = kind >= F16 and rng.random() < 0.5
    padded = [value for values in (size, box, step, start) for value in (values + [0] * 5)[:5]]
    return [operation, rank, kind, swizzle, fill, offset, rows * chunks * 16 * (operation == LOAD), *padded,
            *(strides[:-1] + [0] * 5)[:5]]


def draw_words(rng: random.Random, count: int) -> np.ndarray:
    """Random bits, of which a quarter are edges of either sign."""
    words, picks = (np.frombuffer(rng.randbytes(4 * count), "<u4") for _ in range(2))
    return np.where(picks >> 30 == 0, np.array(EDGES, np.uint32)[picks % len(EDGES)] ^ (words & 0x80000000), words)


def draw(seed: int, count: int, operations: list[int]) -> dict[str, np.ndarray]:
    """The kernel's first three arguments."""
    rng = random.Random(seed)
    return {"rows": np.array([draw_row(rng, rng.choice(operations)) for _ in range(count)], np.int32),
            "tensors": draw_words(rng, count * TENSOR_BYTES // 4), "tiles": draw_words(rng, count * TILE_BYTES // 4)}
