/* Gives variables their addresses and their initial bytes. */
#include "ptx/linker.h"
#include "ptx/outline.h"

#include <string.h>

enum { SHARED_LIMIT_BYTES = 228 << 10, RESERVED_SHARED_BYTES = 1024, INITIALISED_LIMIT_BYTES = 1 << 30 };

/* The low 18 bits of a shared address are all that a wgmma's descriptor keeps, so they tell variables apart.
 * With no GPU's layout to follow, the dynamic array starts at the bottom and the others go down from the top,
 * each aligned for the widest swizzle that fits in it. The gap above them keeps an overrun within 18 bits. */
static size_t default_offset(FpvLinker *linker, const FpvVariable *variable)
{
    if (variable->space != FPV_SPACE_SHARED || !variable->size_bytes)
        return 0;
    const size_t align_bytes = CLAMP((size_t)1 << g_bit_nth_msf(variable->size_bytes, -1), 32, 1024);
    linker->shared_span_bytes = fpv_align_up(linker->shared_span_bytes + variable->size_bytes, align_bytes);
    const size_t gap_bytes = 8192;
    return ((size_t)1 << 18) - gap_bytes - linker->shared_span_bytes;
}

/* `start` is that of its slot or region. Returns its address. */
static uint64_t add_variable(FpvLinker *linker, FpvVariable variable, uint64_t start)
{
    const size_t *offsets = linker->options.variable_offsets;
    const size_t offset = offsets ? offsets[linker->program->variables->len] : FPV_UNPLACED;
    variable.address = start + (offset == FPV_UNPLACED ? default_offset(linker, &variable) : offset);
    if (linker->options.variable_addresses && variable.space != FPV_SPACE_SHARED) {
        const uint64_t given =
            GPOINTER_TO_SIZE(g_hash_table_lookup(linker->options.variable_addresses, variable.name));
        variable.address = given ? given : variable.address;
    }
    g_array_append_val(linker->program->variables, variable);
    return variable.address;
}

static uint64_t add_shared(FpvLinker *linker, FpvVariable variable)
{
    variable.space = FPV_SPACE_SHARED;
    linker->shared_bytes += variable.size_bytes;
    if (++linker->shared_slots >= FPV_SHARED_SLOTS || linker->shared_bytes > SHARED_LIMIT_BYTES)
        fpv_lex_fail(&linker->lexer, FPV_ERROR_INPUT,
                     "%.200s passes the limit of %d shared variables and %d KiB in all", variable.name,
                     FPV_SHARED_SLOTS - 1, SHARED_LIMIT_BYTES >> 10);
    return add_variable(linker, variable, fpv_shared_start(linker->shared_slots));
}

static FpvVariable declared_variable(const FpvDeclaration *declaration)
{
    return (FpvVariable){ .name = g_strndup(declaration->name.text, declaration->name.length),
                          .space = declaration->space,
                          .size_bytes = declaration->size_bytes,
                          .align_bytes = declaration->align_bytes };
}

void fpv_linker_place_shared(FpvLinker *linker, FpvPtxSymbol *symbol)
{
    const FpvDeclaration *declaration = &symbol->declaration;
    bool is_dynamic = declaration->size_bytes == 0;
    uint64_t address = is_dynamic ? linker->dynamic_shared : 0;
    if (!address) {
        const uint64_t owner = symbol->kind != FPV_SYMBOL_SHARED  ? 1
                               : linker->body->routine->is_kernel ? 0
                                                                  : 2;
        FpvVariable variable = declared_variable(declaration);
        variable.declaration_order = owner << 32 | (uint64_t)(declaration->name.text - linker->module->text);
        address = add_shared(linker, variable);
    }
    if (is_dynamic)
        linker->dynamic_shared = address;
    symbol->kind = FPV_SYMBOL_ADDRESS;
    symbol->value = fpv_immediate(address, 64);
}

/* Cooperative groups keep barriers there, and count on finding zeros. */
uint64_t fpv_linker_reserved_shared(FpvLinker *linker)
{
    if (!linker->reserved_shared)
        linker->reserved_shared =
            add_shared(linker, (FpvVariable){ .name = g_strdup("reserved shared memory"),
                                              .size_bytes = RESERVED_SHARED_BYTES,
                                              .initial = g_bytes_new_take(g_malloc0(RESERVED_SHARED_BYTES),
                                                                          RESERVED_SHARED_BYTES) });
    return linker->reserved_shared;
}

FpvPtxSymbol *fpv_linker_module_variable(FpvLinker *linker, const char *name)
{
    FpvDeclaration *declaration = g_hash_table_lookup(linker->module->declarations, name);
    FpvPtxSymbol *symbol = g_hash_table_lookup(linker->addresses, declaration);
    if (!declaration || symbol)
        return symbol;
    symbol = g_new(FpvPtxSymbol, 1);
    *symbol = (FpvPtxSymbol){ .kind = FPV_SYMBOL_UNSUPPORTED, .declaration = *declaration };
    g_hash_table_insert(linker->addresses, declaration, symbol);
    if (declaration->type && declaration->space == FPV_SPACE_SHARED) {
        fpv_linker_place_shared(linker, symbol);
    } else if (declaration->is_extern) {
        fpv_lex_fail(&linker->lexer, FPV_ERROR_UNSUPPORTED, "the variable %.200s is defined in another file",
                     name);
    } else if (declaration->type && declaration->number >= FPV_MAX_VARIABLES) {
        fpv_lex_fail(&linker->lexer, FPV_ERROR_UNSUPPORTED, "a module may have at most %d variables",
                     FPV_MAX_VARIABLES);
    } else if (declaration->type &&
               (declaration->space == FPV_SPACE_GLOBAL || declaration->space == FPV_SPACE_CONST)) {
        symbol->kind = FPV_SYMBOL_ADDRESS;
        if (declaration->has_initialiser)
            g_array_append_val(linker->unread, ((FpvUnread){ declaration, linker->program->variables->len }));
        const uint64_t start = fpv_region_start(FPV_REGION_FIRST_VARIABLE + declaration->number);
        symbol->value = fpv_immediate(add_variable(linker, declared_variable(declaration), start), 64);
    }
    return symbol;
}

/* An application's memory serves all its builds, so there a function's number comes from its name.
 * A dollar begins what joining has added. */
static unsigned function_number(const FpvLinker *linker, const FpvRoutine *routine)
{
    if (!linker->options.variable_addresses)
        return routine->number;
    g_autofree char *own = g_strndup(routine->name, strcspn(routine->name, "$")),
                    *unmarked = fpv_ptx_unmarked_name(own),
                    *digest = g_compute_checksum_for_string(G_CHECKSUM_MD5, unmarked, -1);
    return (unsigned)g_ascii_strtoull(digest + strlen(digest) - 2 * sizeof(unsigned), NULL, 16);
}

uint64_t fpv_linker_function_address(FpvLinker *linker, const FpvRoutine *routine)
{
    const uint64_t address = fpv_function_address(function_number(linker, routine));
    if (!routine->has_body || routine->is_kernel)
        return address;
    const FpvRoutine *known = g_hash_table_lookup(linker->is_pointed_to, GSIZE_TO_POINTER(address));
    if (!known) {
        g_hash_table_insert(linker->is_pointed_to, GSIZE_TO_POINTER(address), (void *)routine);
        g_ptr_array_add(linker->pointed_to, (void *)routine);
    } else if (known != routine) {
        fpv_lex_fail(&linker->lexer, FPV_ERROR_UNSUPPORTED,
                     "pointers to the functions %s and %s cannot be told apart: rename one", known->name,
                     routine->name);
    }
    return address;
}

/* name, generic(name), and either with an offset. */
static uint64_t read_pointer(FpvLinker *linker)
{
    FpvLexer *lexer = &linker->lexer;
    bool is_generic = fpv_lex_accept(lexer, "generic") && fpv_lex_expect(lexer, "(");
    const char *name = fpv_linker_string(linker, fpv_lex_word(lexer));
    const FpvRoutine *routine = fpv_module_routine(linker->module, name);
    const FpvPtxSymbol *symbol = fpv_linker_module_variable(linker, name);
    if (!routine && (!symbol || symbol->kind != FPV_SYMBOL_ADDRESS))
        return fpv_lex_fail(lexer, FPV_ERROR_INPUT, "an initialiser names %.200s, which has no address",
                            name);
    uint64_t address = routine ? fpv_linker_function_address(linker, routine) : symbol->value.value;
    if (is_generic && fpv_lex_expect(lexer, ")") && !routine)
        address += fpv_window(symbol->declaration.space);
    return address + (fpv_lex_at(lexer, '+') || fpv_lex_at(lexer, '-') ? fpv_lex_integer(lexer) : 0);
}

static uint64_t read_element(FpvLinker *linker, const FpvPtxType *type)
{
    FpvLexer *lexer = &linker->lexer;
    if (lexer->token.kind == FPV_TOKEN_WORD)
        return read_pointer(linker);
    /* 0xff00(name) is a byte of an address, in a packed struct. */
    bool is_mask = lexer->token.kind == FPV_TOKEN_NUMBER && lexer->token.text[lexer->token.length] == '(';
    if (!is_mask)
        return fpv_lex_value(lexer, type->type, type->bits);
    uint64_t mask = fpv_lex_count(lexer, UINT64_MAX, "a mask");
    fpv_lex_expect(lexer, "(");
    uint64_t value = lexer->token.kind == FPV_TOKEN_WORD ? read_pointer(linker) : fpv_lex_integer(lexer);
    fpv_lex_expect(lexer, ")");
    return mask ? (value & mask) >> __builtin_ctzll(mask) : 0;
}

/* Inner braces are taken as full rows, which is checked by the total. */
static void read_elements(FpvLinker *linker, const FpvDeclaration *declaration, uint8_t *bytes)
{
    FpvLexer *lexer = &linker->lexer;
    size_t element_bytes = declaration->type->bits / 8, filled_bytes = 0;
    int depth = 0, deepest = 0;
    do {
        while (fpv_lex_accept(lexer, "{"))
            depth++;
        deepest = MAX(deepest, depth);
        uint64_t value = GUINT64_TO_LE(fpv_lex_at(lexer, '}') ? 0 : read_element(linker, declaration->type));
        if (filled_bytes + element_bytes > declaration->size_bytes) {
            fpv_lex_fail(lexer, FPV_ERROR_INPUT, "%.*s has too many initial values",
                         FPV_TOKEN_FORMAT(declaration->name));
            return;
        }
        memcpy(bytes + filled_bytes, &value, element_bytes);
        filled_bytes += element_bytes;
        while (depth && fpv_lex_accept(lexer, "}"))
            depth--;
    } while (depth && fpv_lex_expect(lexer, ","));
    if (deepest > 1 && filled_bytes != declaration->size_bytes)
        fpv_lex_fail(lexer, FPV_ERROR_UNSUPPORTED, "the nested initialiser of %.*s must give every element",
                     FPV_TOKEN_FORMAT(declaration->name));
}

void fpv_linker_read_initialisers(FpvLinker *linker)
{
    while (linker->unread->len && !linker->lexer.error) {
        FpvUnread unread = g_array_index(linker->unread, FpvUnread, linker->unread->len - 1);
        g_array_set_size(linker->unread, linker->unread->len - 1);
        size_t size_bytes = unread.declaration->size_bytes;
        linker->lexer = unread.declaration->initialiser;
        uint8_t *bytes = size_bytes <= INITIALISED_LIMIT_BYTES ? g_try_malloc0(MAX(size_bytes, 1)) : NULL;
        if (!bytes) {
            fpv_lex_fail(&linker->lexer, FPV_ERROR_INPUT,
                         "the initialised variable %.*s passes the limit of 1 GiB, or the free memory",
                         FPV_TOKEN_FORMAT(unread.declaration->name));
            return;
        }
        read_elements(linker, unread.declaration, bytes);
        g_array_index(linker->program->variables, FpvVariable, unread.index).initial =
            g_bytes_new_take(bytes, size_bytes);
    }
}
