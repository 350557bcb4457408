/* A cubin has symbols for constant variables, and in a debug build for shared ones. Otherwise ptxas lays
 * shared variables out in FpvVariable's declaration_order, each as its alignment allows, and the dynamic
 * array after them at a multiple of 16. That is what a GPU shows for CUDA 13.0, and ptxas's total is a check
 * on it. */
#include "ptx/module.h"
#include "ptxas/ptxas.h"

#include <gelf.h>
#include <string.h>

enum { DYNAMIC_ALIGN_BYTES = 16, WIDEST_DYNAMIC_ALIGN_BYTES = 1024 };

static const FpvVariable *variable_at(const FpvProgram *program, unsigned index)
{
    return &g_array_index(program->variables, FpvVariable, index);
}

/* The reserved bytes have an initialiser, and are no part of ptxas's figure. */
static bool is_static_shared(const FpvVariable *variable)
{
    return variable->space == FPV_SPACE_SHARED && variable->size_bytes && !variable->initial;
}

static bool holds(const char *section, const FpvVariable *variable, const char *entry)
{
    if (variable->space == FPV_SPACE_CONST)
        return g_str_has_prefix(section, ".nv.constant");
    return is_static_shared(variable) && (g_str_equal(section, ".nv_debug.shared") ||
                                          (g_str_has_prefix(section, ".nv.shared.") &&
                                           g_str_equal(section + strlen(".nv.shared."), entry)));
}

static const char *section_name(Elf *elf, size_t number)
{
    size_t names = 0;
    GElf_Shdr header;
    return elf_getshdrstrndx(elf, &names) == 0 && gelf_getshdr(elf_getscn(elf, number), &header)
               ? elf_strptr(elf, names, header.sh_name)
               : NULL;
}

static void read_symbols(size_t offsets[], const FpvProgram *program, Elf *elf, Elf_Scn *table, size_t names)
{
    Elf_Data *symbols = elf_getdata(table, NULL);
    GElf_Sym symbol;
    for (int number = 0; gelf_getsym(symbols, number, &symbol); number++) {
        const char *name = elf_strptr(elf, names, symbol.st_name),
                   *section = section_name(elf, symbol.st_shndx);
        for (unsigned index = 0; name && section && index < program->variables->len; index++) {
            const FpvVariable *variable = variable_at(program, index);
            if (g_str_equal(name, variable->name) && holds(section, variable, program->entry))
                offsets[index] = symbol.st_value;
        }
    }
}

static void read_cubin(size_t offsets[], const FpvProgram *program, GBytes *cubin)
{
    /* libelf may write to its image. */
    g_autofree char *image = g_memdup2(g_bytes_get_data(cubin, NULL), g_bytes_get_size(cubin));
    elf_version(EV_CURRENT);
    Elf *elf = elf_memory(image, g_bytes_get_size(cubin));
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        if (gelf_getshdr(section, &header) && header.sh_type == SHT_SYMTAB)
            read_symbols(offsets, program, elf, section, header.sh_link);
    }
    elf_end(elf);
}

static int by_declaration(const void *left, const void *right)
{
    const FpvVariable *a = *(const FpvVariable *const *)left, *b = *(const FpvVariable *const *)right;
    return (a->declaration_order > b->declaration_order) - (a->declaration_order < b->declaration_order);
}

/* The total is rounded up for a dynamic array anywhere in the module, which may ask for more than 16. */
static bool is_rounded_up(size_t total_bytes, size_t end_bytes)
{
    for (size_t align = DYNAMIC_ALIGN_BYTES; align <= WIDEST_DYNAMIC_ALIGN_BYTES; align *= 2) {
        if (total_bytes == fpv_align_up(end_bytes, align))
            return true;
    }
    return total_bytes == end_bytes;
}

static bool place_shared(size_t offsets[], const FpvProgram *program, size_t shared_bytes)
{
    g_autoptr(GPtrArray) variables = g_ptr_array_new();
    bool has_symbols = true;
    for (unsigned index = 0; index < program->variables->len; index++) {
        if (!is_static_shared(variable_at(program, index)))
            continue;
        g_ptr_array_add(variables, (void *)variable_at(program, index));
        has_symbols &= offsets[index] != FPV_UNPLACED;
    }
    if (has_symbols)
        return true;
    g_ptr_array_sort(variables, by_declaration);
    size_t end = 0;
    FPV_EACH(const FpvVariable, placed, variables) {
        offsets[placed - variable_at(program, 0)] = end = fpv_align_up(end, placed->align_bytes);
        end += placed->size_bytes;
    }
    return is_rounded_up(shared_bytes, end);
}

bool fpv_place_variables(size_t offsets[], const FpvProgram *program, GBytes *cubin, size_t shared_bytes)
{
    for (unsigned index = 0; index < program->variables->len; index++)
        offsets[index] = FPV_UNPLACED;
    read_cubin(offsets, program, cubin);
    const bool is_known = place_shared(offsets, program, shared_bytes);
    for (unsigned index = 0; index < program->variables->len; index++) {
        const FpvVariable *variable = variable_at(program, index);
        if (variable->space == FPV_SPACE_SHARED && !variable->size_bytes)
            offsets[index] = fpv_align_up(shared_bytes, MAX(variable->align_bytes, DYNAMIC_ALIGN_BYTES));
        else if (!is_known && variable->space == FPV_SPACE_SHARED)
            offsets[index] = FPV_UNPLACED;
    }
    return is_known;
}

void fpv_doubt_shared_alignment(FpvProgram *program)
{
    size_t least_align = SIZE_MAX;
    FPV_EACH_IN(const FpvVariable, variable, program->variables)
        if (is_static_shared(variable))
            least_align = MIN(least_align, variable->align_bytes);
    FPV_EACH_INSTRUCTION(access, program)
        if ((access->opcode == FPV_OP_LD || access->opcode == FPV_OP_ST) &&
            (access->space == FPV_SPACE_SHARED || access->space == FPV_SPACE_GENERIC) &&
            fpv_element_bytes(access) * fpv_element_count(access) > least_align)
            access->doubt = "where ptxas put the shared variables is not known, so it may be misaligned";
}
