/* The variants of the texture and surface instructions. */
#pragma once

typedef enum { FPV_BOUNDS_TRAP, FPV_BOUNDS_CLAMP, FPV_BOUNDS_ZERO } FpvBounds;

/* Of FPV_OP_TEX and FPV_OP_SURFACE. */
typedef struct {
    unsigned rank : 2, is_layered : 1;
    unsigned gathers : 1, channel : 2;   /* tld4 */
    unsigned bounds : 2, size_bytes : 6; /* a surface's FpvBounds, and how much is accessed */
} FpvTexelForm;

static inline int fpv_texel_variant(FpvTexelForm form)
{
    return (int)(form.rank | form.is_layered << 2 | form.gathers << 3 | form.channel << 4 | form.bounds << 6 |
                 form.size_bytes << 8);
}

static inline FpvTexelForm fpv_texel_form(int variant)
{
    return (FpvTexelForm){ variant & 3,      variant >> 2 & 1, variant >> 3 & 1,
                           variant >> 4 & 3, variant >> 6 & 3, variant >> 8 & 63 };
}

/* Of FPV_OP_EXTENT: an axis, plus this for a surface. */
enum { FPV_EXTENT_OF_SURFACE = 4 };
