#include "ptx/syntax.h"

#define VARIABLE_LIMIT_BYTES (UINT64_C(1) << 34)

const FpvPtxType fpv_ptx_types[FPV_PTX_TYPE_COUNT] = {
    [FPV_PTX_PRED] = { "pred", FPV_U8, 1, 0 },
    [FPV_PTX_B8] = { "b8", FPV_U8, 8, FPV_MOD_UNTYPED },
    [FPV_PTX_B16] = { "b16", FPV_U16, 16, FPV_MOD_UNTYPED },
    [FPV_PTX_B32] = { "b32", FPV_U32, 32, FPV_MOD_UNTYPED },
    [FPV_PTX_B64] = { "b64", FPV_U64, 64, FPV_MOD_UNTYPED },
    [FPV_PTX_U8] = { "u8", FPV_U8, 8, 0 },
    [FPV_PTX_U16] = { "u16", FPV_U16, 16, 0 },
    [FPV_PTX_U32] = { "u32", FPV_U32, 32, 0 },
    [FPV_PTX_U64] = { "u64", FPV_U64, 64, 0 },
    [FPV_PTX_S8] = { "s8", FPV_I8, 8, 0 },
    [FPV_PTX_S16] = { "s16", FPV_I16, 16, 0 },
    [FPV_PTX_S32] = { "s32", FPV_I32, 32, 0 },
    [FPV_PTX_S64] = { "s64", FPV_I64, 64, 0 },
    [FPV_PTX_U16X2] = { "u16x2", FPV_U16, 32, FPV_MOD_PACKED },
    [FPV_PTX_S16X2] = { "s16x2", FPV_I16, 32, FPV_MOD_PACKED },
    [FPV_PTX_F16] = { "f16", FPV_F16, 16, 0 },
    [FPV_PTX_F16X2] = { "f16x2", FPV_F16, 32, FPV_MOD_PACKED },
    [FPV_PTX_BF16] = { "bf16", FPV_BF16, 16, 0 },
    [FPV_PTX_BF16X2] = { "bf16x2", FPV_BF16, 32, FPV_MOD_PACKED },
    [FPV_PTX_TF32] = { "tf32", FPV_TF32, 32, 0 },
    [FPV_PTX_F32] = { "f32", FPV_F32, 32, 0 },
    [FPV_PTX_F64] = { "f64", FPV_F64, 64, 0 },
    [FPV_PTX_E4M3] = { "e4m3", FPV_E4M3, 8, 0 },
    [FPV_PTX_E4M3X2] = { "e4m3x2", FPV_E4M3, 16, FPV_MOD_PACKED },
    [FPV_PTX_E5M2] = { "e5m2", FPV_E5M2, 8, 0 },
    [FPV_PTX_E5M2X2] = { "e5m2x2", FPV_E5M2, 16, FPV_MOD_PACKED },
    [FPV_PTX_E2M3X2] = { "e2m3x2", FPV_E2M3, 16, FPV_MOD_PACKED },
    [FPV_PTX_E3M2X2] = { "e3m2x2", FPV_E3M2, 16, FPV_MOD_PACKED },
    [FPV_PTX_E2M1X2] = { "e2m1x2", FPV_E2M1, 8, FPV_MOD_PACKED },
    [FPV_PTX_UE8M0X2] = { "ue8m0x2", FPV_U8, 16, FPV_MOD_PACKED },
};

const FpvPtxType *fpv_ptx_type_find(const char *name, size_t length)
{
    for (int i = 0; i < FPV_PTX_TYPE_COUNT; i++)
        if (fpv_token_is((FpvToken){ .text = name, .length = length }, fpv_ptx_types[i].name))
            return &fpv_ptx_types[i];
    return NULL;
}

static bool find_space(FpvSpace *space, FpvToken token)
{
    static const char *const names[] = {
        [FPV_SPACE_GENERIC] = ".reg", [FPV_SPACE_GLOBAL] = ".global", [FPV_SPACE_CONST] = ".const",
        [FPV_SPACE_PARAM] = ".param", [FPV_SPACE_SHARED] = ".shared", [FPV_SPACE_LOCAL] = ".local",
    };
    for (*space = 0; *space < G_N_ELEMENTS(names); ++*space)
        if (fpv_token_is(token, names[*space]))
            return true;
    *space = FPV_SPACE_GENERIC;
    return false;
}

bool fpv_at_declaration(const FpvLexer *lexer)
{
    FpvSpace space;
    return find_space(&space, lexer->token);
}

static size_t read_alignment(FpvLexer *lexer)
{
    size_t bytes = fpv_lex_count(lexer, 1 << 16, "an alignment");
    if (!bytes || bytes & (bytes - 1))
        return fpv_lex_fail(lexer, FPV_ERROR_INPUT, "an alignment must be a power of two");
    return bytes;
}

static void read_attribute(FpvLexer *lexer, FpvDeclaration *head)
{
    FpvToken token = fpv_lex_next(lexer);
    const FpvPtxType *type = fpv_ptx_type_find(token.text + 1, token.length - 1);
    if (type) {
        head->type = type;
    } else if (fpv_token_is(token, ".align")) {
        head->align_bytes = read_alignment(lexer);
    } else if (fpv_token_is(token, ".v2") || fpv_token_is(token, ".v4")) {
        head->lanes = token.text[2] - '0';
    } else if (fpv_token_is(token, ".attribute")) {
        fpv_lex_skip_past(lexer, ")");
    } else if (fpv_token_is(token, ".ptr")) { /* what follows describes the memory pointed to */
        if (fpv_at_declaration(lexer))
            fpv_lex_next(lexer);
        if (fpv_lex_accept(lexer, ".align"))
            read_alignment(lexer);
    } else if (!fpv_token_is(token, ".b128") && !fpv_token_is(token, ".texref") &&
               !fpv_token_is(token, ".surfref") && !fpv_token_is(token, ".samplerref")) {
        fpv_lex_fail(lexer, FPV_ERROR_UNSUPPORTED, "%.*s is not supported in a declaration",
                     FPV_TOKEN_FORMAT(token));
    }
}

FpvDeclaration fpv_read_declaration_head(FpvLexer *lexer)
{
    FpvDeclaration head = { .lanes = 1 };
    if (!find_space(&head.space, lexer->token))
        fpv_lex_expected(lexer, "a declaration");
    fpv_lex_next(lexer);
    if (lexer->token.kind != FPV_TOKEN_DIRECTIVE)
        fpv_lex_expected(lexer, "a type");
    while (lexer->token.kind == FPV_TOKEN_DIRECTIVE)
        read_attribute(lexer, &head);
    if (head.type && head.type->bits == 1 && head.space != FPV_SPACE_GENERIC)
        fpv_lex_fail(lexer, FPV_ERROR_INPUT, "only a register can be a predicate");
    head.size_bytes = (size_t)head.lanes * (head.type ? MAX(head.type->bits / 8, 1) : 8);
    head.align_bytes = MAX(head.align_bytes, head.size_bytes);
    return head;
}

/* Returns how many items the outermost braces hold. */
static size_t skim_initialiser(FpvLexer *lexer)
{
    size_t items = 1;
    for (int depth = 0; lexer->token.kind != FPV_TOKEN_END && !fpv_lex_at(lexer, ';'); fpv_lex_next(lexer)) {
        depth += fpv_lex_at(lexer, '{') - fpv_lex_at(lexer, '}');
        if (fpv_lex_at(lexer, ',') && depth == 0)
            break;
        items += fpv_lex_at(lexer, ',') && depth == 1;
    }
    return items;
}

static void multiply_size(FpvLexer *lexer, FpvDeclaration *declaration, uint64_t count)
{
    if (count && declaration->size_bytes > VARIABLE_LIMIT_BYTES / count)
        fpv_lex_fail(lexer, FPV_ERROR_INPUT, "%.*s is larger than the limit of 16 GiB",
                     FPV_TOKEN_FORMAT(declaration->name));
    else
        declaration->size_bytes *= count;
}

FpvDeclaration fpv_read_declarator(FpvLexer *lexer, const FpvDeclaration *head)
{
    FpvDeclaration declaration = *head;
    declaration.name = fpv_lex_word(lexer);
    if (fpv_lex_accept(lexer, "<")) {
        declaration.range = fpv_lex_count(lexer, G_MAXINT, "a count of registers");
        fpv_lex_expect(lexer, ">");
    }
    for (; fpv_lex_accept(lexer, "["); fpv_lex_expect(lexer, "]")) {
        declaration.is_array = true;
        if (fpv_lex_at(lexer, ']'))
            declaration.is_unsized = true;
        else
            multiply_size(lexer, &declaration, fpv_lex_integer(lexer));
    }
    size_t items = 0;
    if (fpv_lex_accept(lexer, "=") && !lexer->error) {
        declaration.has_initialiser = true;
        declaration.initialiser = *lexer;
        items = skim_initialiser(lexer);
    }
    if (declaration.is_unsized)
        multiply_size(lexer, &declaration, items);
    return declaration;
}
