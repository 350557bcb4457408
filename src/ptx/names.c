/* The nested scopes of a function's body. */
#include "ptx/linker.h"

const char *fpv_linker_string(FpvLinker *linker, FpvToken token)
{
    return g_string_append_len(g_string_truncate(linker->scratch, 0), token.text, token.length)->str;
}

void fpv_names_open(FpvLinker *linker)
{
    FpvNames *names = g_new0(FpvNames, 1);
    names->outer = linker->names;
    g_ptr_array_add(linker->all_names, names);
    linker->names = names;
}

void fpv_names_close(FpvLinker *linker)
{
    linker->names = linker->names->outer;
}

static FpvPtxSymbol *insert(FpvLinker *linker, FpvNames *names, const char *key, FpvPtxSymbolKind kind)
{
    if (!names->symbols)
        names->symbols = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    FpvPtxSymbol *symbol = g_hash_table_lookup(names->symbols, key);
    if (symbol) {
        fpv_lex_fail(&linker->lexer, FPV_ERROR_INPUT, "%.200s is declared twice", key);
        return symbol;
    }
    symbol = g_new0(FpvPtxSymbol, 1);
    symbol->kind = kind;
    g_hash_table_insert(names->symbols, g_strdup(key), symbol);
    return symbol;
}

/* A range is filed under its prefix and "<", which no name holds. */
static const char *range_key(FpvLinker *linker, FpvToken prefix)
{
    fpv_linker_string(linker, prefix);
    return g_string_append_c(linker->scratch, '<')->str;
}

FpvPtxSymbol *fpv_names_add(FpvLinker *linker, FpvToken name, FpvPtxSymbolKind kind)
{
    const char *key =
        kind == FPV_SYMBOL_REGISTER_RANGE ? range_key(linker, name) : fpv_linker_string(linker, name);
    return insert(linker, linker->names, key, kind);
}

static FpvOperand new_registers(FpvLinker *linker, const FpvDeclaration *declaration)
{
    FpvOperand first = fpv_program_new_register(linker->program, declaration->type->bits);
    for (unsigned lane = 1; lane < declaration->lanes; lane++)
        fpv_program_new_register(linker->program, first.bits);
    return first;
}

FpvOperand fpv_linker_add_local(FpvLinker *linker, size_t size_bytes)
{
    FpvLocal local = { fpv_program_new_register(linker->program, 64), size_bytes };
    g_array_append_val(linker->body->locals, local);
    return local.base;
}

static FpvPtxSymbolKind kind_of(const FpvDeclaration *declaration)
{
    if (declaration->range && declaration->space == FPV_SPACE_GENERIC)
        return FPV_SYMBOL_REGISTER_RANGE;
    if (!declaration->type || declaration->has_initialiser)
        return FPV_SYMBOL_UNSUPPORTED;
    switch (declaration->space) {
    case FPV_SPACE_GENERIC: return FPV_SYMBOL_REGISTER;
    case FPV_SPACE_PARAM: return FPV_SYMBOL_PASSED;
    case FPV_SPACE_SHARED: return FPV_SYMBOL_SHARED;
    case FPV_SPACE_LOCAL: return FPV_SYMBOL_ADDRESS;
    default: return FPV_SYMBOL_UNSUPPORTED;
    }
}

FpvPtxSymbol *fpv_names_declare(FpvLinker *linker, const FpvDeclaration *declaration)
{
    FpvPtxSymbolKind kind = kind_of(declaration);
    FpvPtxSymbol *symbol = fpv_names_add(linker, declaration->name, kind);
    if (linker->lexer.error)
        return symbol;
    symbol->declaration = *declaration;
    if (kind == FPV_SYMBOL_REGISTER)
        symbol->value = new_registers(linker, declaration);
    else if (kind == FPV_SYMBOL_PASSED)
        symbol->passed = fpv_passed_new(linker, declaration->size_bytes);
    else if (kind == FPV_SYMBOL_ADDRESS)
        symbol->value = fpv_linker_add_local(linker, declaration->size_bytes);
    return symbol;
}

static FpvPtxSymbol *find_in_range(FpvLinker *linker, FpvNames *names, FpvToken name)
{
    FpvToken prefix = name;
    while (prefix.length && g_ascii_isdigit(prefix.text[prefix.length - 1]))
        prefix.length--;
    if (prefix.length == name.length)
        return NULL;
    const FpvPtxSymbol *range = g_hash_table_lookup(names->symbols, range_key(linker, prefix));
    if (!range || g_ascii_strtoull(name.text + prefix.length, NULL, 10) >= range->declaration.range)
        return NULL;
    bool is_known = range->declaration.type;
    FpvPtxSymbol *symbol = insert(linker, names, fpv_linker_string(linker, name),
                                  is_known ? FPV_SYMBOL_REGISTER : FPV_SYMBOL_UNSUPPORTED);
    symbol->declaration = range->declaration;
    if (is_known)
        symbol->value = new_registers(linker, &range->declaration);
    return symbol;
}

static FpvPtxSymbol *find_from(FpvLinker *linker, FpvNames *names, FpvToken name)
{
    for (; names; names = names->outer) {
        if (!names->symbols)
            continue;
        FpvPtxSymbol *symbol = g_hash_table_lookup(names->symbols, fpv_linker_string(linker, name));
        if (symbol || (symbol = find_in_range(linker, names, name)))
            return symbol;
    }
    return NULL;
}

FpvPtxSymbol *fpv_names_find(FpvLinker *linker, FpvToken name)
{
    FpvPtxSymbol *symbol = find_from(linker, linker->names, name);
    if (!symbol)
        symbol = fpv_linker_module_variable(linker, fpv_linker_string(linker, name));
    if (symbol && symbol->kind == FPV_SYMBOL_SHARED)
        fpv_linker_place_shared(linker, symbol);
    return symbol;
}

void fpv_names_resolve_labels(FpvLinker *linker)
{
    for (unsigned i = 0; i < linker->label_uses->len && !linker->lexer.error; i++) {
        const FpvLabelUse *use = &g_array_index(linker->label_uses, FpvLabelUse, i);
        const FpvPtxSymbol *symbol = find_from(linker, use->names, use->name);
        if (symbol && symbol->kind == FPV_SYMBOL_LABEL) {
            *use->operand = symbol->value;
            continue;
        }
        linker->lexer.place = (FpvPlace){ linker->module->file_name, use->name.line };
        fpv_lex_fail(&linker->lexer, FPV_ERROR_INPUT, "there is no label %.*s", FPV_TOKEN_FORMAT(use->name));
    }
}
