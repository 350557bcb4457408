/* A tensor map that a kernel builds in a buffer is no result: its bytes are each device's own. */
#include "ir/tensor_map.h"
#include "verify/stages.h"

static bool is_bulk_copy(const FpvInstruction *instruction)
{
    return instruction->opcode == FPV_OP_BULK_COPY;
}

/* Beside a valid shape it has an address of the emulator's, which no data holds by chance. */
static bool is_map(const uint8_t *bytes, unsigned buffer_count)
{
    FpvTensorMap map;
    memcpy(&map, bytes, sizeof map);
    const uint64_t region = map.address >> FPV_REGION_SHIFT;
    return !fpv_tensor_map_fault(&map) && region >= FPV_REGION_FIRST_BUFFER &&
           region <
               FPV_REGION_FIRST_VARIABLE + FPV_MAX_VARIABLES + FPV_PLACED_REGIONS + (uint64_t)buffer_count &&
           map.address >= fpv_address_base(map.address);
}

bool fpv_set_maps_apart(FpvVerification *verification, unsigned buffer)
{
    FpvExact *exact = verification->exact->pdata[buffer];
    if (!exact || !exact->integers || !fpv_exact_programs_have(verification, is_bulk_copy))
        return false;
    const size_t size = fpv_types[exact->type].size_bytes;
    bool has_maps = false;
    for (size_t start = 0; start + FPV_TENSOR_MAP_BYTES <= exact->count * size;
         start += FPV_TENSOR_MAP_ALIGN_BYTES) {
        if (!is_map((const uint8_t *)exact->integers->data + start, verification->job->buffers->len))
            continue;
        memset(exact->state + start / size, FPV_EXACT_SKIPPED, FPV_TENSOR_MAP_BYTES / size);
        has_maps = true;
    }
    if (has_maps)
        fpv_strings_add(verification->result->notes,
                        "The tensor maps in %s are not measured, since a GPU's have other bytes.",
                        fpv_job_buffer(verification->job, buffer)->name);
    return has_maps && fpv_exact_count_state(exact, FPV_EXACT_SKIPPED) == exact->count;
}
