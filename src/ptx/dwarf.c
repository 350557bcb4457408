#include "ptx/dwarf.h"

#include "ptx/syntax.h"
#include "ptx/units.h"

#include <string.h>

enum {
    AT_LOCATION = 0x02,
    AT_NAME = 0x03,
    AT_BYTE_SIZE = 0x0b,
    AT_BIT_SIZE = 0x0d,
    AT_UPPER_BOUND = 0x2f,
    AT_COUNT = 0x37,
    AT_MEMBER_LOCATION = 0x38,
    AT_FILE = 0x3a,
    AT_LINE = 0x3b,
    AT_DECLARATION = 0x3c,
    AT_ENCODING = 0x3e,
    AT_TYPE = 0x49,
    AT_LINKAGE_NAME = 0x6e,
    AT_MIPS_LINKAGE_NAME = 0x2007,
};

enum { OP_PLUS_CONSTANT = 0x23, ADDRESS_BYTES = 8, OFFSET_BYTES = 4, LEB = -1 };

typedef enum { UNKNOWN_FORM, NUMBER, REFERENCE, BLOCK, STRING, IMPLIED } FormKind;

/* The width is that of the number, or of a block's length. */
static const struct {
    FormKind kind;
    int width_bytes;
} forms[] = {
    [0x01] = { NUMBER, ADDRESS_BYTES },
    [0x03] = { BLOCK, 2 },
    [0x04] = { BLOCK, 4 },
    [0x05] = { NUMBER, 2 },
    [0x06] = { NUMBER, 4 },
    [0x07] = { NUMBER, 8 },
    [0x08] = { STRING, 0 },
    [0x09] = { BLOCK, LEB },
    [0x0a] = { BLOCK, 1 },
    [0x0b] = { NUMBER, 1 },
    [0x0c] = { NUMBER, 1 },
    [0x0d] = { NUMBER, LEB },
    [0x0e] = { NUMBER, OFFSET_BYTES },
    [0x0f] = { NUMBER, LEB },
    [0x10] = { NUMBER, ADDRESS_BYTES },
    [0x11] = { REFERENCE, 1 },
    [0x12] = { REFERENCE, 2 },
    [0x13] = { REFERENCE, 4 },
    [0x14] = { REFERENCE, 8 },
    [0x15] = { REFERENCE, LEB },
    [0x17] = { NUMBER, OFFSET_BYTES },
    [0x18] = { BLOCK, LEB },
    [0x19] = { IMPLIED, 0 },
};

/* Finds the next section of that name from `*from` on, and moves that past its start. */
static bool find_section(FpvLexer *lexer, const char **from, const char *name)
{
    for (const char *at = *from; (at = strstr(at, ".section")); at++) {
        *lexer = fpv_lexer_start("", at);
        *from = at + 1;
        if (fpv_lex_accept(lexer, ".section") && fpv_lex_accept(lexer, name) && fpv_lex_accept(lexer, "{"))
            return true;
        g_clear_error(&lexer->error);
    }
    return false;
}

/* A name stands for an address. It counts as 0, and goes into `symbols` under its offset. */
static uint64_t read_item(FpvLexer *lexer, GHashTable *symbols, unsigned offset)
{
    const FpvToken item = lexer->token;
    if (item.kind != FPV_TOKEN_WORD && item.kind != FPV_TOKEN_DIRECTIVE)
        return fpv_lex_integer(lexer);
    if (symbols)
        g_hash_table_insert(symbols, GUINT_TO_POINTER(offset), g_strndup(item.text, item.length));
    fpv_lex_next(lexer);
    return fpv_lex_accept(lexer, "+") ? fpv_lex_integer(lexer) : 0;
}

/* NULL if there are no more of that name. */
static GByteArray *read_section(const char **from, const char *name, GHashTable *symbols)
{
    static const char *const widths[] = { ".b8", ".b16", ".b32", ".b64" };
    FpvLexer lexer;
    if (!find_section(&lexer, from, name))
        return NULL;
    GByteArray *bytes = g_byte_array_new();
    while (lexer.token.kind != FPV_TOKEN_END && !fpv_lex_at(&lexer, '}')) {
        const FpvToken directive = fpv_lex_next(&lexer);
        for (unsigned shift = 0; shift < G_N_ELEMENTS(widths); shift++) {
            for (bool more = fpv_token_is(directive, widths[shift]); more;
                 more = fpv_lex_accept(&lexer, ",")) {
                const uint64_t item = read_item(&lexer, symbols, bytes->len), value = GUINT64_TO_LE(item);
                g_byte_array_append(bytes, (const guint8 *)&value, 1U << shift);
            }
        }
    }
    if (lexer.error)
        g_byte_array_set_size(bytes, 0);
    g_clear_error(&lexer.error);
    return bytes;
}

/* Past the end it reads zeros, and stays there. */
typedef struct {
    const GByteArray *bytes;
    size_t at;
} Cursor;

static void skip(Cursor *cursor, uint64_t count)
{
    cursor->at += MIN(count, (uint64_t)cursor->bytes->len + 1);
}

static uint64_t take(Cursor *cursor, int width_bytes)
{
    enum { LEB_BITS = 7, LEB_MORE = 0x80 };
    uint64_t value = 0;
    for (int i = 0; i != width_bytes; i++) {
        const uint64_t byte = cursor->at < cursor->bytes->len ? cursor->bytes->data[cursor->at] : 0;
        cursor->at++;
        value |= width_bytes == LEB ? (byte & (LEB_MORE - 1)) << MIN(LEB_BITS * i, 63) : byte << 8 * i;
        if (width_bytes == LEB && !(byte & LEB_MORE))
            break;
    }
    return value;
}

typedef struct {
    GByteArray *abbreviations;
    GHashTable *layouts; /* an abbreviation's code -> where its tag is */
    GHashTable *symbols; /* offset -> name */
    Cursor info;
} DwarfReader;

static void index_abbreviations(DwarfReader *reader, size_t start)
{
    Cursor cursor = { reader->abbreviations, start };
    g_hash_table_remove_all(reader->layouts);
    for (uint64_t code; (code = take(&cursor, LEB));) {
        g_hash_table_insert(reader->layouts, GSIZE_TO_POINTER(code), GSIZE_TO_POINTER(cursor.at));
        take(&cursor, LEB);
        skip(&cursor, 1);
        for (uint64_t attribute = 1; attribute; take(&cursor, LEB))
            attribute = take(&cursor, LEB);
    }
}

static void set_number(FpvDwarfEntry *entry, uint64_t attribute, uint64_t value)
{
    switch (attribute) {
    case AT_BYTE_SIZE: entry->size_bytes = value; break;
    case AT_BIT_SIZE: entry->is_bit_field = true; break;
    case AT_UPPER_BOUND: entry->count = value + 1; break;
    case AT_COUNT: entry->count = value; break;
    case AT_MEMBER_LOCATION: entry->member_offset_bytes = value; break;
    case AT_FILE: entry->file = value; break;
    case AT_LINE: entry->line = value; break;
    case AT_DECLARATION: entry->is_declaration = value; break;
    case AT_ENCODING: entry->encoding = value; break;
    default: break;
    }
}

/* `block` is at the one-byte operator that an expression starts with. */
static void read_expression(FpvDwarfEntry *entry, const DwarfReader *reader, uint64_t attribute, Cursor block)
{
    const uint64_t operation = take(&block, 1);
    if (attribute == AT_MEMBER_LOCATION && operation == OP_PLUS_CONSTANT)
        entry->member_offset_bytes = take(&block, LEB);
    if (attribute == AT_LOCATION && !entry->symbol)
        entry->symbol = g_strdup(g_hash_table_lookup(reader->symbols, GSIZE_TO_POINTER(block.at)));
}

static bool read_attribute(FpvDwarfEntry *entry, DwarfReader *reader, uint64_t attribute, uint64_t form)
{
    if (form >= G_N_ELEMENTS(forms))
        return false;
    Cursor *info = &reader->info;
    const size_t start = info->at;
    const uint64_t value = take(info, forms[form].width_bytes);
    switch (forms[form].kind) {
    case NUMBER: set_number(entry, attribute, value); break;
    case IMPLIED: set_number(entry, attribute, 1); break;
    case REFERENCE: entry->type_offset = attribute == AT_TYPE ? value : entry->type_offset; break;
    case BLOCK:
        read_expression(entry, reader, attribute, *info);
        skip(info, value);
        break;
    case STRING:
        while (take(info, 1))
            continue;
        entry->name = attribute == AT_NAME ? (const char *)info->bytes->data + start : entry->name;
        if (attribute == AT_LINKAGE_NAME || attribute == AT_MIPS_LINKAGE_NAME)
            entry->linkage_name = (const char *)info->bytes->data + start;
        break;
    case UNKNOWN_FORM: return false;
    }
    return info->at <= info->bytes->len;
}

static bool read_entry(FpvDwarfEntry *entry, bool *has_children, DwarfReader *reader, uint64_t code)
{
    Cursor layout = { reader->abbreviations,
                      GPOINTER_TO_SIZE(g_hash_table_lookup(reader->layouts, GSIZE_TO_POINTER(code))) };
    if (!layout.at)
        return false;
    entry->tag = (unsigned)take(&layout, LEB);
    *has_children = take(&layout, 1);
    for (uint64_t attribute; (attribute = take(&layout, LEB));)
        if (!read_attribute(entry, reader, attribute, take(&layout, LEB)))
            return false;
    return true;
}

/* The cursor is past the unit's length. References count from `start`, where that is. */
static bool read_unit(GPtrArray *entries, DwarfReader *reader, size_t start)
{
    enum { OLDEST_VERSION = 2, NEWEST_VERSION = 4 };
    const uint64_t version = take(&reader->info, 2);
    index_abbreviations(reader, take(&reader->info, OFFSET_BYTES));
    skip(&reader->info, 1);
    if (version < OLDEST_VERSION || version > NEWEST_VERSION)
        return false;

    g_autoptr(GHashTable) by_offset = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) links = g_ptr_array_new(); /* where the next entry of each open level hangs */
    const FpvDwarfEntry *root = NULL;
    const unsigned first = entries->len;
    g_ptr_array_add(links, (void *)&root);
    do {
        const size_t offset = reader->info.at - start;
        const uint64_t code = take(&reader->info, LEB);
        if (code == 0) {
            g_ptr_array_set_size(links, (int)links->len - 1);
            continue;
        }
        FpvDwarfEntry *entry = g_new0(FpvDwarfEntry, 1);
        g_ptr_array_add(entries, entry);
        g_hash_table_insert(by_offset, GSIZE_TO_POINTER(offset), entry);
        bool has_children = false;
        if (!read_entry(entry, &has_children, reader, code))
            return false;
        *(const FpvDwarfEntry **)links->pdata[links->len - 1] = entry;
        links->pdata[links->len - 1] = (void *)&entry->next_sibling;
        if (has_children)
            g_ptr_array_add(links, (void *)&entry->first_child);
    } while (links->len > 1);
    for (unsigned i = first; i < entries->len; i++) {
        FpvDwarfEntry *entry = entries->pdata[i];
        entry->type = g_hash_table_lookup(by_offset, GSIZE_TO_POINTER(entry->type_offset));
    }
    return true;
}

static void free_entry(void *entry)
{
    g_free(((FpvDwarfEntry *)entry)->symbol);
    g_free(entry);
}

/* A unit that is not understood leaves no entries, and takes none from the others. */
static void read_units(GPtrArray *entries, DwarfReader *reader)
{
    while (reader->info.at < reader->info.bytes->len) {
        const size_t start = reader->info.at, length = take(&reader->info, OFFSET_BYTES);
        const unsigned earlier = entries->len;
        if (!read_unit(entries, reader, start))
            g_ptr_array_set_size(entries, (int)earlier);
        if (length == 0)
            break;
        reader->info.at = MAX(reader->info.at, start + OFFSET_BYTES + length);
    }
}

/* In a joined module, a unit's .file directives come before its sections, and only they were renumbered. */
static uint64_t first_file_before(const FpvModule *module, const char *section)
{
    static const char directive[] = "\t.file\t";
    const char *last =
        module->symbols ? g_strrstr_len(module->text, section - module->text, directive) : NULL;
    return last ? g_ascii_strtoull(last + strlen(directive), NULL, 10) / FPV_FILES_PER_UNIT *
                      FPV_FILES_PER_UNIT
                : 0;
}

FpvDwarf *fpv_dwarf_read(const FpvModule *module)
{
    FpvDwarf *dwarf = g_new(FpvDwarf, 1);
    *dwarf = (FpvDwarf){ g_ptr_array_new_with_free_func(free_entry),
                         g_ptr_array_new_with_free_func((GDestroyNotify)g_byte_array_unref) };
    for (const char *next_abbreviations = module->text, *next_info = module->text;;) {
        g_autoptr(GHashTable) layouts = g_hash_table_new(NULL, NULL);
        g_autoptr(GHashTable) symbols = g_hash_table_new_full(NULL, NULL, NULL, g_free);
        g_autoptr(GByteArray) abbreviations = read_section(&next_abbreviations, ".debug_abbrev", NULL);
        GByteArray *info = abbreviations ? read_section(&next_info, ".debug_info", symbols) : NULL;
        if (!info)
            return dwarf;
        g_ptr_array_add(dwarf->sections, info);
        const unsigned earlier = dwarf->entries->len;
        read_units(dwarf->entries, &(DwarfReader){ abbreviations, layouts, symbols, { info, 0 } });
        const uint64_t first_file = first_file_before(module, next_info);
        for (unsigned i = earlier; i < dwarf->entries->len; i++)
            ((FpvDwarfEntry *)dwarf->entries->pdata[i])->file += first_file;
    }
}

void fpv_dwarf_free(FpvDwarf *dwarf)
{
    g_ptr_array_unref(dwarf->entries);
    g_ptr_array_unref(dwarf->sections);
    g_free(dwarf);
}
