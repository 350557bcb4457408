/* A cubin's table from machine instructions to lines of the PTX: the section .nv_debug_line_sass. */
#include "ptxas/sass.h"

#include "base/each.h"

#include <gelf.h>
#include <string.h>

#define TABLE_SECTION ".nv_debug_line_sass"

enum { INSTRUCTION_BYTES = 16, SYMBOL_IS_KERNEL = 0x10 /* in st_other */ };

/* DWARF's line opcodes. libdw reads them only from a section named .debug_line. */
enum {
    LINE_EXTENDED,
    LINE_COPY,
    LINE_ADVANCE_PC,
    LINE_ADVANCE_LINE,
    LINE_CONST_ADD_PC = 8,
    LINE_FIXED_ADVANCE_PC
};
enum { LINE_END_SEQUENCE = 1, LINE_SET_ADDRESS };

typedef struct {
    Elf *elf;
    const char *entry;
    Elf_Data *symbols;
    size_t symbol_names;
    GHashTable *relocations; /* offset in the table -> GElf_Rela */

    const uint8_t *table;
    size_t position, size;
    bool is_damaged;

    unsigned address_unit, line_range, opcode_base;
    int line_base;
    uint8_t operand_counts[UINT8_MAX + 1];

    const Elf_Data *code; /* NULL in a sequence of another kernel */
    GArray *own_routines; /* GElf_Sym: those that ptxas added to a kernel */
    size_t section;
    uint64_t address, row_address;
    int64_t line, row_line; /* a row's line holds up to the next row; 0 before the first */
    GArray *instructions;
} LineTableReader;

static uint64_t read_fixed(LineTableReader *reader, size_t bytes)
{
    uint64_t value = 0;
    reader->is_damaged |= reader->position + bytes > reader->size || bytes > sizeof value;
    for (size_t i = 0; i < bytes && !reader->is_damaged; i++)
        value |= (uint64_t)reader->table[reader->position++] << 8 * i;
    return value;
}

static uint64_t read_leb128(LineTableReader *reader, bool is_signed)
{
    uint64_t value = 0, byte = 0x80;
    unsigned shift = 0;
    for (; byte & 0x80 && shift < 64; shift += 7) {
        byte = read_fixed(reader, 1);
        value |= (byte & 0x7f) << shift;
    }
    return is_signed && byte & 0x40 && shift < 64 ? value | UINT64_MAX << shift : value;
}

/* The table has no rows for them, so they seem to belong to the line before. */
static bool is_in_own_routine(const LineTableReader *reader, uint64_t address)
{
    FPV_EACH_IN(const GElf_Sym, routine, reader->own_routines)
        if (routine->st_shndx == reader->section && address - routine->st_value < routine->st_size)
            return true;
    return false;
}

static void find_own_routines(LineTableReader *reader, size_t section)
{
    GElf_Sym symbol;
    for (int number = 0; gelf_getsym(reader->symbols, number, &symbol); number++) {
        const char *name =
            symbol.st_shndx == section ? elf_strptr(reader->elf, reader->symbol_names, symbol.st_name) : NULL;
        if (name && g_str_has_prefix(name, "$__internal_"))
            g_array_append_val(reader->own_routines, symbol);
    }
}

static void add_row(LineTableReader *reader)
{
    for (uint64_t at = reader->row_address; reader->code && reader->row_line && at < reader->address &&
                                            at + INSTRUCTION_BYTES <= reader->code->d_size;
         at += INSTRUCTION_BYTES) {
        uint64_t words[2];
        memcpy(words, (const uint8_t *)reader->code->d_buf + at, sizeof words);
        FpvMachineInstruction instruction = { GUINT64_FROM_LE(words[0]), GUINT64_FROM_LE(words[1]),
                                              is_in_own_routine(reader, at) ? 0 : (int)reader->row_line };
        g_array_append_val(reader->instructions, instruction);
    }
    reader->row_address = reader->address;
    reader->row_line = reader->line;
}

static void set_address(LineTableReader *reader, size_t bytes)
{
    const GElf_Rela *relocation =
        g_hash_table_lookup(reader->relocations, GSIZE_TO_POINTER(reader->position));
    GElf_Sym symbol;
    reader->address = read_fixed(reader, bytes);
    reader->row_line = 0;
    reader->code = NULL;
    if (!relocation) /* of a function that nvlink left out */
        return;
    if (!gelf_getsym(reader->symbols, GELF_R_SYM(relocation->r_info), &symbol)) {
        reader->is_damaged = true;
        return;
    }
    const char *name = elf_strptr(reader->elf, reader->symbol_names, symbol.st_name);
    bool is_another_kernel = symbol.st_other & SYMBOL_IS_KERNEL && g_strcmp0(name, reader->entry) != 0;
    reader->code = is_another_kernel ? NULL : elf_getdata(elf_getscn(reader->elf, symbol.st_shndx), NULL);
    reader->section = symbol.st_shndx;
    if (symbol.st_other & SYMBOL_IS_KERNEL && !is_another_kernel && !reader->own_routines->len)
        find_own_routines(reader, symbol.st_shndx);
    reader->address += symbol.st_value + relocation->r_addend;
}

static void run_extended(LineTableReader *reader)
{
    uint64_t length = read_leb128(reader, false);
    size_t end = reader->position + MIN(length, reader->size);
    uint64_t opcode = read_fixed(reader, 1);
    if (opcode == LINE_END_SEQUENCE) {
        add_row(reader);
        reader->line = 1;
        reader->code = NULL;
    } else if (opcode == LINE_SET_ADDRESS) {
        set_address(reader, length - 1);
    }
    reader->position = end;
}

static void run_opcode(LineTableReader *reader, unsigned opcode)
{
    if (opcode >= reader->opcode_base) {
        unsigned step = opcode - reader->opcode_base;
        reader->address += step / reader->line_range * reader->address_unit;
        reader->line += reader->line_base + (int)(step % reader->line_range);
        add_row(reader);
        return;
    }
    switch (opcode) {
    case LINE_EXTENDED: run_extended(reader); break;
    case LINE_COPY: add_row(reader); break;
    case LINE_ADVANCE_PC: reader->address += read_leb128(reader, false) * reader->address_unit; break;
    case LINE_ADVANCE_LINE: reader->line += (int32_t)read_leb128(reader, true); break;
    case LINE_FIXED_ADVANCE_PC: reader->address += read_fixed(reader, 2); break;
    case LINE_CONST_ADD_PC:
        reader->address += (UINT8_MAX - reader->opcode_base) / reader->line_range * reader->address_unit;
        break;
    default:
        for (unsigned i = 0; i < reader->operand_counts[opcode]; i++)
            read_leb128(reader, false);
    }
}

static void read_unit(LineTableReader *reader)
{
    size_t length = read_fixed(reader, 4), end = reader->position + length;
    unsigned version = read_fixed(reader, 2);
    size_t header_length = read_fixed(reader, 4), start = reader->position + header_length;
    reader->address_unit = read_fixed(reader, 1);
    read_fixed(reader, 1); /* whether rows start statements */
    reader->line_base = (int)(read_fixed(reader, 1) ^ 0x80) - 0x80;
    reader->line_range = read_fixed(reader, 1);
    reader->opcode_base = read_fixed(reader, 1);
    for (unsigned opcode = 1; opcode < reader->opcode_base; opcode++)
        reader->operand_counts[opcode] = read_fixed(reader, 1);
    reader->is_damaged |= version < 2 || version > 3 || reader->line_range == 0;
    reader->position = start;
    reader->line = 1;
    while (reader->position < end && !reader->is_damaged)
        run_opcode(reader, read_fixed(reader, 1));
}

static void read_relocations(LineTableReader *reader, Elf_Data *data, bool has_addends)
{
    GElf_Rela relocation;
    GElf_Rel plain;
    for (int i = 0; has_addends ? !!gelf_getrela(data, i, &relocation) : !!gelf_getrel(data, i, &plain);
         i++) {
        if (!has_addends)
            relocation = (GElf_Rela){ plain.r_offset, plain.r_info, 0 };
        g_hash_table_insert(reader->relocations, GSIZE_TO_POINTER(relocation.r_offset),
                            g_memdup2(&relocation, sizeof relocation));
    }
}

static void read_sections(LineTableReader *reader)
{
    size_t section_names;
    if (elf_getshdrstrndx(reader->elf, &section_names) != 0)
        return;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(reader->elf, section));) {
        GElf_Shdr header;
        const char *name =
            gelf_getshdr(section, &header) ? elf_strptr(reader->elf, section_names, header.sh_name) : NULL;
        Elf_Data *data = name ? elf_getdata(section, NULL) : NULL;
        if (!data)
            continue;
        if (g_str_equal(name, TABLE_SECTION)) {
            reader->table = data->d_buf;
            reader->size = data->d_size;
        } else if (g_str_equal(name, ".rela" TABLE_SECTION) || g_str_equal(name, ".rel" TABLE_SECTION)) {
            read_relocations(reader, data, header.sh_type == SHT_RELA);
        } else if (g_str_equal(name, ".symtab")) {
            reader->symbols = data;
            reader->symbol_names = header.sh_link;
        }
    }
}

GArray *fpv_line_table_read(GBytes *cubin, const char *entry)
{
    /* libelf may write to its image. */
    g_autofree char *image = g_memdup2(g_bytes_get_data(cubin, NULL), g_bytes_get_size(cubin));
    g_autoptr(GHashTable) relocations = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    g_autoptr(GArray) instructions = g_array_new(false, false, sizeof(FpvMachineInstruction));
    g_autoptr(GArray) own_routines = g_array_new(false, false, sizeof(GElf_Sym));
    elf_version(EV_CURRENT);
    LineTableReader reader = { .elf = elf_memory(image, g_bytes_get_size(cubin)),
                               .entry = entry,
                               .relocations = relocations,
                               .own_routines = own_routines,
                               .instructions = instructions };
    read_sections(&reader);
    while (reader.position < reader.size && !reader.is_damaged)
        read_unit(&reader);
    elf_end(reader.elf);
    return reader.is_damaged || instructions->len == 0 ? NULL : g_steal_pointer(&instructions);
}
