// One texture or surface instruction for each thread, on raw words: x, y, and z or the layer.
#define KERNEL(name, ...)                                                                                    \
    extern "C" __global__ void name(unsigned long long object, const uint4 *places, uint4 *results)          \
    {                                                                                                        \
        const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;                                            \
        const uint4 at = places[i];                                                                          \
        uint4 r = {};                                                                                        \
        __VA_ARGS__;                                                                                         \
        results[i] = r;                                                                                      \
    }
#define RUN(text)                                                                                            \
    asm volatile(text                                                                                        \
                 : "+r"(r.x), "+r"(r.y), "+r"(r.z), "+r"(r.w)                                                \
                 : "l"(object), "r"(at.x), "r"(at.y), "r"(at.z))
#define ALL " {%0, %1, %2, %3}, [%4, "

KERNEL(line, RUN("tex.1d.v4.f32.f32" ALL "{%5}];"))
KERNEL(plane, RUN("tex.2d.v4.f32.f32" ALL "{%5, %6}];"))
KERNEL(volume, RUN("tex.3d.v4.f32.f32" ALL "{%5, %6, %7, %7}];"))
KERNEL(lines, RUN("tex.a1d.v4.f32.f32" ALL "{%7, %5}];"))
KERNEL(planes, RUN("tex.a2d.v4.f32.f32" ALL "{%7, %5, %6, %6}];"))
KERNEL(level, RUN("tex.level.2d.v4.f32.f32" ALL "{%5, %6}], %7;"))
KERNEL(gather, if (i % 2) RUN("tld4.r.2d.v4.f32.f32" ALL "{%5, %6}];");
       else RUN("tld4.a.2d.v4.f32.f32" ALL "{%5, %6}];"))
KERNEL(fetch, RUN("tex.1d.v4.f32.s32" ALL "{%5}];"))
KERNEL(fetch_plane, RUN("tex.2d.v4.f32.s32" ALL "{%5, %6}];"))
KERNEL(fetch_volume, RUN("tex.3d.v4.f32.s32" ALL "{%5, %6, %7, %7}];"))

// These scale x to bytes.
KERNEL(load_line, RUN("{ .reg .b32 x; shl.b32 x, %5, 2; suld.b.1d.b32.clamp %0, [%4, {x}];"
                      "suld.b.1d.b32.zero %1, [%4, {x}]; suq.width.b32 %2, [%4]; }"))
KERNEL(load_volume,
       RUN("{ .reg .b32 x; .reg .b16 h; shl.b32 x, %5, 1; suld.b.3d.b16.clamp h, [%4, {x, %6, %7, %7}];"
           "cvt.u32.u16 %0, h; suld.b.3d.b8.zero h, [%4, {%5, %6, %7, %7}]; cvt.u32.u8 %1, h;"
           "suq.height.b32 %2, [%4]; suq.depth.b32 %3, [%4]; }"))
KERNEL(load_planes, RUN("{ .reg .b32 x; .reg .b16 l, h; shl.b32 x, %5, 2;"
                        "suld.b.a2d.v2.b16.clamp {l, h}, [%4, {%7, x, %6, %6}]; mov.b32 %0, {l, h};"
                        "suld.b.a2d.b32.zero %2, [%4, {%7, x, %6, %6}]; suq.depth.b32 %3, [%4]; }"))
