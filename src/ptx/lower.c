/* Lowers calls and frames, once every body is known.
 *
 * A function that cannot re-enter itself has its locals at fixed addresses. A recursive one takes a frame
 * from a stack that lies after them, and keeps there the registers that a recursive call would overwrite. */
#include "ptx/linker.h"

enum { RECURSION_DEPTH = 128, SMALLEST_STACK_BYTES = 4096, FRAME_ALIGN_BYTES = 32 };
enum { REFERENCE_LOCAL_LIMIT_BYTES = 4 << 20 };

typedef struct {
    int first_write, last_read;
} Lifetime;

typedef struct {
    int start, end;
} CodeRange;

/* A recursive function being lowered. */
typedef struct {
    FpvOperand base;
    size_t locals_bytes, size_bytes;
    Lifetime *extents; /* for each of its registers */
    CodeRange *loops;  /* for each instruction, the span that branches can carry control across */
} Frame;

static void note_use(Frame *frame, const FpvBody *body, FpvOperand operand, int position, bool is_write)
{
    if (operand.kind != FPV_OPERAND_REGISTER)
        return;
    Lifetime *extent = &frame->extents[operand.value - body->first_register];
    if (is_write)
        extent->first_write = MIN(extent->first_write, position);
    else
        extent->last_read = MAX(extent->last_read, position);
}

static void note_passed(Frame *frame, const FpvBody *body, const GPtrArray *list, int position, bool is_write)
{
    FPV_EACH(const FpvPassed, passed, list)
        FPV_EACH_IN(const FpvPassedPiece, piece, passed->pieces)
            note_use(frame, body, piece->value, position, is_write);
}

static void find_extents(Frame *frame, const FpvBody *body)
{
    unsigned count = body->end_register - body->first_register;
    frame->extents = g_new(Lifetime, count);
    for (unsigned i = 0; i < count; i++)
        frame->extents[i] = (Lifetime){ G_MAXINT, -1 };
    note_passed(frame, body, body->parameters, -1, true);
    note_passed(frame, body, body->results, G_MAXINT, false);
    FPV_EACH_IN(const FpvLocal, local, body->locals)
        note_use(frame, body, local->base, -1, true);
    for (int i = 0; i < (int)body->code->len; i++) {
        const FpvInstruction *instruction = fpv_code_at(body->code, i);
        note_use(frame, body, instruction->guard, i, false);
        for (unsigned k = 0; k < instruction->source_count; k++)
            note_use(frame, body, instruction->sources[k], i, false);
        for (unsigned k = 0; k < instruction->destination_count; k++)
            note_use(frame, body, instruction->destinations[k], i, true);
        if (instruction->opcode == FPV_OP_CALL) {
            const FpvPtxCall *call = body->calls->pdata[instruction->variant];
            note_use(frame, body, call->pointer, i, false);
            note_passed(frame, body, call->arguments, i, false);
            note_passed(frame, body, call->results, i, true);
            if (call->given)
                note_use(frame, body, g_array_index(call->given->pieces, FpvPassedPiece, 0).value, i, false);
        }
    }
}

/* Backward branches that overlap make one span. Whatever runs before an instruction lies before the end of
 * its span, and whatever runs after it lies after the start. */
static void find_loops(Frame *frame, const FpvBody *body)
{
    int count = (int)body->code->len;
    g_autoptr(GHashTable) label_at = g_hash_table_new(NULL, NULL);
    g_autofree int *reach = g_new0(int, count);
    for (int i = 0; i < count; i++) {
        const FpvInstruction *instruction = fpv_code_at(body->code, i);
        void *position;
        if (instruction->opcode == FPV_OP_LABEL)
            g_hash_table_insert(label_at, GSIZE_TO_POINTER(instruction->sources[0].value),
                                GINT_TO_POINTER(i));
        else if (instruction->opcode == FPV_OP_BRA &&
                 g_hash_table_lookup_extended(label_at, GSIZE_TO_POINTER(instruction->sources[0].value), NULL,
                                              &position))
            reach[GPOINTER_TO_INT(position)] = i;
    }
    frame->loops = g_new(CodeRange, count);
    for (int start = 0, end; start < count; start = end + 1) {
        end = start;
        for (int i = start; i <= end; i++)
            end = MAX(end, reach[i]);
        for (int i = start; i <= end; i++)
            frame->loops[i] = (CodeRange){ start, end };
    }
}

/* The registers that may be live across the call at `position`, the frame's base aside. */
static GArray *live_across(FpvLinker *linker, const Frame *frame, const FpvBody *body, unsigned position)
{
    GArray *live = g_array_new(FALSE, FALSE, sizeof(FpvOperand));
    CodeRange loop = frame->loops[position];
    for (unsigned number = body->first_register; number < body->end_register; number++) {
        Lifetime extent = frame->extents[number - body->first_register];
        FpvOperand operand = fpv_program_register(linker->program, number);
        if (extent.first_write < loop.end && extent.last_read > loop.start)
            g_array_append_val(live, operand);
    }
    return live;
}

/* Each register takes 8 bytes, and a predicate goes as a word. */
static void move_registers(FpvLinker *linker, const Frame *frame, const GArray *live, bool is_saving)
{
    for (unsigned i = 0; i < live->len; i++) {
        FpvOperand saved = g_array_index(live, FpvOperand, i);
        FpvOperand value = saved.bits == 1 ? fpv_program_new_register(linker->program, 32) : saved;
        FpvType type = fpv_integer_type(value.bits, false);
        if (saved.bits == 1 && is_saving)
            FPV_EMIT(&linker->out, FPV_OP_SELP, type, value, fpv_word(1), fpv_word(0), saved);
        const int64_t offset = (int64_t)(frame->locals_bytes + 8 * (size_t)i);
        (is_saving ? fpv_emit_store : fpv_emit_load)(&linker->out, FPV_SPACE_LOCAL, &value, 1, frame->base,
                                                     offset)
            ->modifiers = FPV_MOD_SPILL;
        if (saved.bits == 1 && !is_saving)
            FPV_EMIT(&linker->out, FPV_OP_SETP, type, saved, value, fpv_word(0))->variant = FPV_CMP_NE;
    }
}

static void transfer_all(FpvLinker *linker, const GPtrArray *to, const GPtrArray *from)
{
    for (unsigned i = 0; i < to->len; i++)
        fpv_passed_transfer(linker, to->pdata[i], from->pdata[i]);
}

/* Fresh registers for the same pieces. */
static GPtrArray *copy_written(FpvLinker *linker, const GPtrArray *list)
{
    GPtrArray *copies = g_ptr_array_new();
    FPV_EACH(const FpvPassed, original, list) {
        FpvPassed *copy = fpv_passed_new(linker, original->size_bytes);
        FPV_EACH_IN(const FpvPassedPiece, piece, original->pieces)
            if (piece->is_written)
                fpv_passed_piece(linker, copy, piece->offset_bytes, piece->value.bits, true);
        fpv_passed_transfer(linker, copy, original);
        g_ptr_array_add(copies, copy);
    }
    return copies;
}

static void emit_direct_call(FpvLinker *linker, const Frame *frame, const FpvPtxCall *call,
                             const FpvBody *callee, unsigned position)
{
    const FpvBody *body = linker->body;
    g_autoptr(GArray) live =
        callee->component == body->component ? live_across(linker, frame, body, position) : NULL;
    if (live)
        move_registers(linker, frame, live, true);
    transfer_all(linker, callee->parameters, call->arguments);
    FPV_EMIT(&linker->out, FPV_OP_CALL, FPV_U32, FPV_NO_OPERAND, fpv_immediate(callee->index, 32));
    if (!live) {
        transfer_all(linker, call->results, callee->results);
        return;
    }
    /* Restoring may overwrite the callee's results, which can be this very function's. */
    g_autoptr(GPtrArray) results = copy_written(linker, callee->results);
    FPV_EMIT(&linker->out, FPV_OP_SUB, FPV_U64, frame->base, linker->stack_pointer,
             fpv_immediate(frame->size_bytes, 64));
    move_registers(linker, frame, live, false);
    transfer_all(linker, call->results, results);
}

static void lower_call(FpvLinker *linker, const Frame *frame, const FpvPtxCall *call, unsigned position)
{
    if (call->given) {
        fpv_passed_transfer(linker, call->results->pdata[0], call->given);
        return;
    }
    if (call->routine) {
        emit_direct_call(linker, frame, call, call->callees->pdata[0], position);
        return;
    }
    FpvOperand done = fpv_program_new_label(linker->program);
    FPV_EACH(const FpvBody, callee, call->callees) {
        FpvOperand address = fpv_immediate(fpv_linker_function_address(linker, callee->routine), 64);
        FpvOperand next = fpv_emit_skip_unless(
            &linker->out, fpv_emit_compare(&linker->out, FPV_CMP_EQ, FPV_U64, call->pointer, address));
        emit_direct_call(linker, frame, call, callee, position);
        fpv_emit_branch(&linker->out, FPV_NO_OPERAND, done);
        fpv_emit_label(&linker->out, next);
    }
    fpv_emit_trap(&linker->out, "a call through a pointer to no function");
    fpv_emit_label(&linker->out, done);
}

static void measure_frame(FpvLinker *linker, Frame *frame, const FpvBody *body)
{
    find_extents(frame, body);
    find_loops(frame, body);
    FPV_EACH_IN(const FpvLocal, local, body->locals)
        frame->locals_bytes += fpv_align_up(local->size_bytes, FRAME_ALIGN_BYTES);
    size_t most_saved = 1;
    for (unsigned i = 0; i < body->code->len; i++) {
        if (fpv_code_at(body->code, i)->opcode != FPV_OP_CALL)
            continue;
        g_autoptr(GArray) live = live_across(linker, frame, body, i);
        most_saved = MAX(most_saved, live->len);
    }
    frame->size_bytes = fpv_align_up(frame->locals_bytes + 8 * most_saved, FRAME_ALIGN_BYTES);
}

static void push_frame(FpvLinker *linker, Frame *frame, const FpvBody *body)
{
    FpvProgram *program = linker->program;
    if (!linker->stack_bytes) {
        linker->stack_pointer = fpv_program_new_register(program, 64);
        linker->stack_limit = fpv_program_new_register(program, 64);
    }
    measure_frame(linker, frame, body);
    size_t wanted_bytes =
        CLAMP(RECURSION_DEPTH * frame->size_bytes, SMALLEST_STACK_BYTES, FPV_LOCAL_LIMIT_BYTES / 2);
    linker->stack_bytes = MAX(linker->stack_bytes, wanted_bytes);

    frame->base = fpv_program_new_register(program, 64);
    fpv_emit_resize(&linker->out, frame->base, linker->stack_pointer, false);
    FPV_EMIT(&linker->out, FPV_OP_ADD, FPV_U64, linker->stack_pointer, frame->base,
             fpv_immediate(frame->size_bytes, 64));
    FpvOperand overflows =
        fpv_emit_compare(&linker->out, FPV_CMP_GT, FPV_U64, linker->stack_pointer, linker->stack_limit);
    FpvInstruction *trap = fpv_emit_trap(
        &linker->out, program->is_reference
                          ? "the recursion is too deep for the exact run, whose unoptimised frames "
                            "are larger than those of the builds"
                          : "a stack overflow");
    trap->guard = overflows;
    trap->variant = program->is_reference ? FPV_TRAP_UNSUPPORTED : FPV_TRAP_OUT_OF_STACK;
    fpv_emit_forget(&linker->out, frame->base, frame->size_bytes);
    size_t offset_bytes = 0;
    FPV_EACH_IN(const FpvLocal, local, body->locals) {
        fpv_emit_resize(&linker->out, local->base,
                        fpv_emit_offset(&linker->out, frame->base, (int64_t)offset_bytes), false);
        offset_bytes += fpv_align_up(local->size_bytes, FRAME_ALIGN_BYTES);
    }
}

static void emit_prologue(FpvLinker *linker, Frame *frame, const FpvBody *body)
{
    if (body->is_recursive)
        push_frame(linker, frame, body);
    for (unsigned i = 0; i < body->locals->len && !body->is_recursive; i++) {
        const FpvLocal *local = &g_array_index(body->locals, FpvLocal, i);
        fpv_emit_local(&linker->out, local->base, local->size_bytes);
        fpv_emit_forget(&linker->out, local->base, local->size_bytes);
    }
    if (body->routine->is_kernel && linker->stack_bytes) {
        fpv_emit_local(&linker->out, linker->stack_pointer, linker->stack_bytes);
        FPV_EMIT(&linker->out, FPV_OP_ADD, FPV_U64, linker->stack_limit, linker->stack_pointer,
                 fpv_immediate(linker->stack_bytes, 64));
    }
    g_array_append_vals(linker->out.code, body->prologue->data, body->prologue->len);
}

static void lower_body(FpvLinker *linker, FpvBody *body)
{
    Frame frame = { 0 };
    linker->body = body;
    linker->out.code = fpv_program_add_function(linker->program, body->routine->name)->code;
    linker->out.original = fpv_code_at(body->code, 0);
    emit_prologue(linker, &frame, body);
    for (unsigned i = 0; i < body->code->len; i++) {
        const FpvInstruction *instruction = fpv_code_at(body->code, i);
        linker->out.original = instruction;
        if (instruction->opcode == FPV_OP_CALL) {
            lower_call(linker, &frame, body->calls->pdata[instruction->variant], i);
            continue;
        }
        if (instruction->opcode == FPV_OP_RET && body->is_recursive)
            fpv_emit_resize(&linker->out, linker->stack_pointer, frame.base, false)->guard =
                instruction->guard;
        fpv_emit_original(&linker->out);
    }
    g_free(frame.extents);
    g_free(frame.loops);
}

/* No GPU runs a reference program, and unoptimised templates such as CUTLASS's have frames that none could.
 */
static bool has_room_for_locals(const FpvProgram *program)
{
    FPV_EACH_IN(const FpvLocalVariable, variable, program->locals)
        if (variable->size_bytes > FPV_LOCAL_LIMIT_BYTES)
            return false;
    return program->local_bytes <=
           (program->is_reference ? REFERENCE_LOCAL_LIMIT_BYTES : FPV_LOCAL_LIMIT_BYTES);
}

void fpv_lower_bodies(FpvLinker *linker, const GPtrArray *bodies)
{
    FPV_EACH(FpvBody, body, bodies)
        lower_body(linker, body);
    fpv_load_described_factors(linker->program);
    if (linker->has_short_local_address && linker->program->locals->len >= FPV_SHORT_LOCAL_SLOTS)
        fpv_lex_fail(&linker->lexer, FPV_ERROR_UNSUPPORTED,
                     "32-bit addresses cannot reach more than %d local variables", FPV_SHORT_LOCAL_SLOTS - 1);
    if (!has_room_for_locals(linker->program))
        fpv_lex_fail(&linker->lexer, FPV_ERROR_INPUT,
                     "%.200s needs more local memory than the limit of %d KiB a thread",
                     linker->program->entry, FPV_LOCAL_LIMIT_BYTES >> 10);
}
