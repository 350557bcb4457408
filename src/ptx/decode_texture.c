/* tex, tld4, suld, sust, txq and suq, on objects. Their other forms are refused by name. */
#include "ptx/decode_texture.h"

static void refuse(FpvLinker *linker, const FpvDraft *draft, const char *what)
{
    fpv_lex_fail(&linker->lexer, FPV_ERROR_UNSUPPORTED, "the PTX instruction %s is not supported: %s",
                 draft->instruction.spelling, what);
}

static FpvTexelForm take_geometry(FpvLinker *linker, const FpvDraft *draft, FpvSuffixes *suffixes)
{
    const int geometry = FPV_SUFFIXES_CHOOSE(suffixes, "1d", "2d", "3d", "a1d", "a2d");
    if (FPV_SUFFIXES_CHOOSE(suffixes, "cube", "acube") >= 0)
        refuse(linker, draft, "there are no cube maps");
    else if (geometry < 0)
        fpv_draft_refuse(linker, draft);
    return (FpvTexelForm){ .rank = geometry < 0 ? 1 : (unsigned)geometry % 3 + 1,
                           .is_layered = geometry > 2 };
}

/* [handle, {[layer,] coordinates... [, padding]}], as the sources handle, x, y and z or the layer. */
static void read_place(FpvLinker *linker, FpvDraft *draft, FpvTexelForm form, FpvType type)
{
    FpvLexer *lexer = &linker->lexer;
    FpvOperand coordinates[3] = { fpv_word(0), fpv_word(0), fpv_word(0) };
    fpv_lex_expect(lexer, "[");
    fpv_draft_add_source(draft, fpv_read_source(linker, FPV_U64, 64, false));
    fpv_lex_expect(lexer, ",");
    const bool is_listed = fpv_lex_accept(lexer, "{");
    if (!is_listed && form.rank + form.is_layered > 1)
        refuse(linker, draft, "it needs its coordinates in braces, and no sampler");
    if (form.is_layered) {
        coordinates[2] = fpv_read_source(linker, FPV_U32, 32, false);
        fpv_lex_expect(lexer, ",");
    }
    for (unsigned axis = 0; axis < form.rank && (!axis || fpv_lex_expect(lexer, ",")); axis++)
        coordinates[axis] = fpv_read_source(linker, type, 32, false);
    while (is_listed && fpv_lex_accept(lexer, ","))
        fpv_read_source(linker, type, 32, false);
    if (is_listed)
        fpv_lex_expect(lexer, "}");
    fpv_lex_expect(lexer, "]");
    for (unsigned axis = 0; axis < 3; axis++)
        fpv_draft_add_source(draft, coordinates[axis]);
}

void fpv_decode_texture(FpvLinker *linker, FpvDraft *draft)
{
    FpvInstruction *instruction = &draft->instruction;
    FpvSuffixes suffixes = fpv_draft_suffixes(draft);
    FpvTexelForm form = take_geometry(linker, draft, &suffixes);
    form.gathers = instruction->variant != 0;
    const int channel = form.gathers ? FPV_SUFFIXES_CHOOSE(&suffixes, "r", "g", "b", "a") : 0;
    const bool has_level = !form.gathers && FPV_SUFFIXES_CHOOSE(&suffixes, "base", "level") == 1;
    const int result = FPV_SUFFIXES_CHOOSE(&suffixes, "f32", "s32", "u32");
    const int coordinates = FPV_SUFFIXES_CHOOSE(&suffixes, "f32", "s32");
    if (fpv_suffixes_take(&suffixes, "grad"))
        refuse(linker, draft, "there are no mipmaps");
    if (!fpv_suffixes_take(&suffixes, "v4") || suffixes.count || channel < 0 || result < 0 ||
        coordinates < 0 || (coordinates && (form.gathers || form.is_layered || has_level)) ||
        (form.gathers && (form.rank != 2 || form.is_layered))) {
        fpv_draft_refuse(linker, draft);
        return;
    }
    form.channel = (unsigned)channel;
    instruction->variant = fpv_texel_variant(form);
    instruction->type = result ? FPV_U32 : FPV_F32;
    instruction->source_type = coordinates ? FPV_I32 : FPV_F32;
    instruction->space = FPV_SPACE_GLOBAL;
    fpv_read_vector(linker, draft, true, 4, instruction->type, 32);
    if (fpv_lex_at(&linker->lexer, '|'))
        refuse(linker, draft, "there are no sparse textures");
    fpv_lex_expect(&linker->lexer, ",");
    read_place(linker, draft, form, instruction->source_type);
    /* A texture without mipmaps gives its one level for any. */
    if (has_level && fpv_lex_expect(&linker->lexer, ","))
        fpv_read_source(linker, FPV_F32, 32, false);
    if (!linker->lexer.error)
        fpv_emit_draft(linker, draft);
}

/* Bytes travel in registers of 16 bits. */
static void read_values(FpvLinker *linker, FpvOperand values[], unsigned count, const FpvPtxType *type,
                        bool stores)
{
    const bool is_listed = fpv_lex_accept(&linker->lexer, "{");
    for (unsigned index = 0; index < count; index++) {
        if (index)
            fpv_lex_expect(&linker->lexer, ",");
        values[index] = stores ? fpv_read_source(linker, type->type, type->bits, true)
                               : fpv_read_destination(linker, type->bits, true);
    }
    if (is_listed)
        fpv_lex_expect(&linker->lexer, "}");
}

/* The surface gives an address, and the rest is an ordinary load or store. */
static void emit_access(FpvLinker *linker, FpvDraft *draft, const FpvOperand values[], unsigned count,
                        FpvType type, bool stores)
{
    FpvEmitter *out = &linker->out;
    const FpvOperand guard = draft->instruction.guard, end = fpv_emit_skip_unless(out, guard);
    const FpvOperand address = fpv_program_new_register(linker->program, 64),
                     is_inside = fpv_program_new_register(linker->program, 1);
    const bool may_be_dropped = fpv_texel_form(draft->instruction.variant).bounds == FPV_BOUNDS_ZERO;
    draft->instruction.guard = FPV_NO_OPERAND;
    fpv_draft_add_destination(draft, address);
    fpv_draft_add_destination(draft, is_inside);
    fpv_emit_draft(linker, draft);
    for (unsigned index = 0; may_be_dropped && !stores && index < count; index++)
        fpv_emit_resize(out, values[index], fpv_immediate(0, values[index].bits), false);
    FpvInstruction *access =
        (stores ? fpv_emit_store : fpv_emit_load)(out, FPV_SPACE_GLOBAL, values, count, address, 0);
    access->type = access->source_type = type;
    access->guard = may_be_dropped ? is_inside : FPV_NO_OPERAND;
    access->spelling = draft->instruction.spelling;
    if (guard.kind != FPV_OPERAND_NONE)
        fpv_emit_label(out, end);
}

void fpv_decode_surface(FpvLinker *linker, FpvDraft *draft)
{
    const bool stores = draft->instruction.variant != 0;
    FpvSuffixes suffixes = fpv_draft_suffixes(draft);
    FpvTexelForm form = take_geometry(linker, draft, &suffixes);
    FPV_SUFFIXES_CHOOSE(&suffixes, "ca", "cg", "cs", "cv", "wb", "wt");
    const unsigned count = 1U << (FPV_SUFFIXES_CHOOSE(&suffixes, "v2", "v4") + 1);
    const int bounds = FPV_SUFFIXES_CHOOSE(&suffixes, "trap", "clamp", "zero");
    const FpvPtxType *type = fpv_suffixes_take_type(&suffixes);
    if (!fpv_suffixes_take(&suffixes, "b") || suffixes.count || !type || type->bits < 8 ||
        count * type->bits > 128 || type->bits > 64) {
        fpv_draft_refuse(linker, draft);
        return;
    }
    form.bounds = (unsigned)MAX(bounds, FPV_BOUNDS_TRAP);
    form.size_bytes = count * type->bits / 8;
    draft->instruction.variant = fpv_texel_variant(form);
    draft->instruction.type = draft->instruction.source_type = FPV_I32;
    FpvOperand values[4];
    if (stores)
        read_place(linker, draft, form, FPV_I32);
    else
        read_values(linker, values, count, type, false);
    fpv_lex_expect(&linker->lexer, ",");
    if (stores)
        read_values(linker, values, count, type, true);
    else
        read_place(linker, draft, form, FPV_I32);
    if (!linker->lexer.error)
        emit_access(linker, draft, values, count, fpv_integer_type(type->bits, false), stores);
}

void fpv_decode_extent(FpvLinker *linker, FpvDraft *draft)
{
    FpvSuffixes suffixes = fpv_draft_suffixes(draft);
    const int axis = FPV_SUFFIXES_CHOOSE(&suffixes, "width", "height", "depth");
    if (axis < 0 || !fpv_suffixes_take(&suffixes, "b32") || suffixes.count) {
        refuse(linker, draft, "only .width, .height and .depth can be asked");
        return;
    }
    draft->instruction.variant += axis;
    draft->instruction.type = draft->instruction.source_type = FPV_U32;
    fpv_draft_add_destination(draft, fpv_read_destination(linker, 32, false));
    fpv_lex_expect(&linker->lexer, ",");
    fpv_lex_expect(&linker->lexer, "[");
    fpv_draft_add_source(draft, fpv_read_source(linker, FPV_U64, 64, false));
    fpv_lex_expect(&linker->lexer, "]");
    fpv_emit_draft(linker, draft);
}
