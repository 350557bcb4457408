#include "ir/opcode.h"

#define PURE FPV_PURE
#define COMPUTES FPV_COMPUTES
#define LOADS FPV_LOADS
#define STORES FPV_STORES
#define CROSSES_LANES FPV_CROSSES_LANES
#define STEERS FPV_STEERS
#define OTHER_EFFECT 0

const FpvOpInfo fpv_ops[FPV_OP_COUNT] = {
#define OP(opcode, name, properties, meaning, ...) [FPV_OP_##opcode] = { name, properties },
#include "ir/ops.def"
};
