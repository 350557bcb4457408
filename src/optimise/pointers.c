/* Sweeps the code until nothing changes. What a register or a cell holds only moves from unseen, to one
 * place, to anything, and an object escapes as soon as a pointer to it is lost from sight. Following
 * pointers through cells matters because unoptimised code keeps every reference on the stack. */
#include "optimise/pointers.h"

#include <string.h>

enum { MAX_SWEEPS = 32 };

static const FpvKnownPointer anything = { .is_known = true };

static unsigned hash_range(const void *key)
{
    const FpvByteRange *range = key;
    return g_direct_hash(range->object) * 31 + range->offset_bytes * 16 + range->size_bytes;
}

static gboolean is_same_range(const void *first, const void *second)
{
    const FpvByteRange *a = first, *b = second;
    return a->object == b->object && a->offset_bytes == b->offset_bytes && a->size_bytes == b->size_bytes;
}

static FpvByteRange *range_at(FpvPointers *pointers, FpvObject *object, uint64_t offset_bytes,
                              unsigned size_bytes)
{
    FpvByteRange key = { object, offset_bytes, size_bytes, .number = g_hash_table_size(pointers->ranges) };
    FpvByteRange *range = g_hash_table_lookup(pointers->ranges, &key);
    if (!range)
        g_hash_table_add(pointers->ranges, range = g_memdup2(&key, sizeof key));
    return range;
}

FpvByteRange *fpv_pointers_half(FpvPointers *pointers, const FpvByteRange *range, unsigned half)
{
    return range_at(pointers, range->object, range->offset_bytes + half * range->size_bytes / 2,
                    range->size_bytes / 2);
}

static FpvKnownPointer pointer_in(const FpvPointers *pointers, FpvOperand operand)
{
    return fpv_is_register(operand) && pointers->registers[operand.value].is_known
               ? pointers->registers[operand.value]
               : anything;
}

FpvObject *fpv_pointers_object(const FpvPointers *pointers, const FpvInstruction *instruction)
{
    FpvOpcode opcode = instruction->opcode;
    bool is_access = opcode == FPV_OP_LD || opcode == FPV_OP_ST || opcode == FPV_OP_FORGET;
    return is_access ? pointer_in(pointers, instruction->sources[0]).object : NULL;
}

static uint64_t offset_of(const FpvPointers *pointers, const FpvInstruction *access)
{
    uint64_t window = access->space == FPV_SPACE_GENERIC ? fpv_window(FPV_SPACE_LOCAL) : 0;
    return pointer_in(pointers, access->sources[0]).offset + access->offset - window;
}

FpvByteRange *fpv_pointers_element(FpvPointers *pointers, const FpvInstruction *access, unsigned element)
{
    return range_at(pointers, fpv_pointers_object(pointers, access),
                    offset_of(pointers, access) + (uint64_t)element * fpv_element_bytes(access),
                    fpv_element_bytes(access));
}

static void set_flag(FpvPointers *pointers, bool *flag)
{
    pointers->has_changed |= !*flag;
    *flag = true;
}

static void lose(FpvPointers *pointers, FpvKnownPointer pointer)
{
    if (pointer.object)
        set_flag(pointers, &pointer.object->escapes);
}

static void merge(FpvPointers *pointers, FpvKnownPointer *into, FpvKnownPointer pointer)
{
    if (!into->is_known) {
        *into = pointer;
        pointers->has_changed = true;
    } else if (into->object != pointer.object || (pointer.object && into->offset != pointer.offset)) {
        lose(pointers, *into);
        lose(pointers, pointer);
        pointers->has_changed |= into->object != NULL;
        *into = anything;
    }
}

static void define(FpvPointers *pointers, FpvOperand destination, FpvKnownPointer pointer)
{
    if (fpv_is_register(destination))
        merge(pointers, &pointers->registers[destination.value], pointer);
}

bool fpv_pointers_is_inside(const FpvPointers *pointers, const FpvInstruction *access)
{
    const FpvObject *object = fpv_pointers_object(pointers, access);
    uint64_t offset = offset_of(pointers, access),
             size_bytes = fpv_element_bytes(access) * fpv_element_count(access);
    return object && (access->space == FPV_SPACE_GENERIC || access->space == FPV_SPACE_LOCAL) &&
           !access->doubt && offset < object->size_bytes && offset + size_bytes <= object->size_bytes &&
           offset % size_bytes == 0;
}

static void follow_access(FpvPointers *pointers, const FpvInstruction *access)
{
    for (unsigned i = 0; i < fpv_element_count(access); i++) {
        FpvByteRange *range = fpv_pointers_element(pointers, access, i);
        for (unsigned size = 2 * range->size_bytes; size <= 8; size *= 2)
            set_flag(pointers,
                     &range_at(pointers, range->object, range->offset_bytes / size * size, size)->is_cut);
        if (access->opcode == FPV_OP_LD) {
            define(pointers, access->destinations[i], range->content.is_known ? range->content : anything);
            continue;
        }
        FpvKnownPointer stored = pointer_in(pointers, access->sources[1 + i]);
        merge(pointers, &range->content, stored);
        if (range->size_bytes != 8 || range->is_cut)
            lose(pointers, stored);
    }
}

static void start_object(FpvPointers *pointers, const FpvProgram *program, const FpvInstruction *frame)
{
    if (pointers->registers[frame->destinations[0].value].is_known)
        return;
    FpvObject *object = g_new0(FpvObject, 1);
    object->size_bytes = fpv_program_local(program, frame->sources[0].value)->size_bytes;
    g_ptr_array_add(pointers->objects, object);
    define(pointers, frame->destinations[0], (FpvKnownPointer){ true, object, 0 });
}

static void follow(FpvPointers *pointers, const FpvCfg *graph, const FpvInstruction *instruction)
{
    const FpvOperand *sources = instruction->sources;
    FpvObject *object = fpv_pointers_object(pointers, instruction);
    if (instruction->modifiers & FPV_MOD_FRAME) {
        start_object(pointers, graph->program, instruction);
    } else if (fpv_is_copy(instruction) && !fpv_is_pinned(graph, instruction->destinations[0])) {
        define(pointers, instruction->destinations[0], pointer_in(pointers, sources[0]));
    } else if (instruction->opcode == FPV_OP_ADD && fpv_is_plain(instruction) &&
               fpv_is_immediate(sources[1])) {
        FpvKnownPointer sum = pointer_in(pointers, sources[0]);
        sum.offset += sources[1].value;
        define(pointers, instruction->destinations[0], sum);
    } else if (instruction->opcode == FPV_OP_FORGET) {
        return;
    } else if (object && !object->escapes && fpv_pointers_is_inside(pointers, instruction)) {
        follow_access(pointers, instruction);
    } else {
        for (unsigned i = 0; i < instruction->source_count && instruction->opcode != FPV_OP_SETP; i++)
            lose(pointers, pointer_in(pointers, sources[i]));
        for (unsigned i = 0; i < instruction->destination_count; i++)
            define(pointers, instruction->destinations[i], anything);
    }
}

FpvPointers *fpv_pointers_find(const FpvCfg *graph)
{
    FpvPointers *pointers = g_new(FpvPointers, 1);
    *pointers = (FpvPointers){ g_new0(FpvKnownPointer, graph->program->register_bits->len),
                               g_ptr_array_new_with_free_func(g_free),
                               g_hash_table_new_full(hash_range, is_same_range, g_free, NULL), true };
    for (int sweep = 0; sweep < MAX_SWEEPS && pointers->has_changed; sweep++) {
        pointers->has_changed = false;
        FPV_EACH(FpvNode, node, graph->nodes)
            FPV_EACH(const FpvInstruction, instruction, node->code)
                follow(pointers, graph, instruction);
    }
    if (pointers->has_changed) /* what we have is not yet true */
        memset(pointers->registers, 0, graph->program->register_bits->len * sizeof(FpvKnownPointer));
    return pointers;
}

void fpv_pointers_free(FpvPointers *pointers)
{
    g_free(pointers->registers);
    g_ptr_array_unref(pointers->objects);
    g_hash_table_unref(pointers->ranges);
    g_free(pointers);
}
