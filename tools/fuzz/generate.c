#include "tools/fuzz/generate.h"

#include "tools/fuzz/catalogue.h"
#include "tools/fuzz/operands.h"

static const char prelude[] =
    "#include <cuda_bf16.h>\n"
    "#include <cuda_fp16.h>\n"
    "typedef unsigned short u16;\n"
    "typedef unsigned u32;\n"
    "typedef unsigned long long u64;\n"
    "#define AT(T, array, row) (*(T *)&array[row * THREADS + blockIdx.x * blockDim.x + threadIdx.x])\n"
    "#define BITS(T, x) (*(const T *)&x)\n";

typedef struct {
    GRand *random;
    GString *body;
    GPtrArray *variables; /* the Kind of v0, v1...; NULL once it is out of scope */
    unsigned next_slots[KIND_COUNT];
    int indent;
} Writer;

static Writer writer_new(GRand *random)
{
    return (
        Writer){ .random = random, .body = g_string_new(NULL), .variables = g_ptr_array_new(), .indent = 1 };
}

G_GNUC_PRINTF(2, 3) static void write_line(Writer *writer, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_string_append_printf(writer->body, "%*s", 4 * writer->indent, "");
    g_string_append_vprintf(writer->body, format, arguments);
    g_string_append_c(writer->body, '\n');
    va_end(arguments);
}

static unsigned define(Writer *writer, const Kind *kind, const char *value)
{
    write_line(writer, "%s v%u = %s;", kind->c_type, writer->variables->len, value);
    g_ptr_array_add(writer->variables, (void *)kind);
    return writer->variables->len - 1;
}

static unsigned define_input(Writer *writer, const Kind *kind, unsigned slot)
{
    g_autofree char *load = g_strdup_printf("AT(%s, in, %zu)", kind->c_type, operand_row(kind, slot));
    return define(writer, kind, load);
}

static unsigned define_by_ptx(Writer *writer, const char *letters, const char *text, const unsigned *operands)
{
    const Kind *result = kind_of_letter(letters[0]);
    bool is_bare = !strchr(text, ' ');
    g_autoptr(GString) code = g_string_append(g_string_new(text), is_bare ? " %0" : "");
    g_autoptr(GString) inputs = g_string_new(NULL);
    for (unsigned i = 1; letters[i]; i++) {
        const Kind *kind = kind_of_letter(letters[i]);
        if (is_bare)
            g_string_append_printf(code, ", %%%u%s", i, letters[i + 1] ? "" : ";");
        g_string_append_printf(inputs, "%s\"%s\"(BITS(%s, v%u))", i > 1 ? ", " : "", kind->constraint,
                               kind->asm_type, operands[i - 1]);
    }
    unsigned number = writer->variables->len;
    write_line(writer, "%s r%u;", result->asm_type, number);
    write_line(writer, "asm(\"%s\" : \"=%s\"(r%u) : %s);", code->str, result->constraint, number,
               inputs->str);
    g_autofree char *value = g_strdup_printf("BITS(%s, r%u)", result->c_type, number);
    return define(writer, result, value);
}

static void write_output(Writer *writer, unsigned row, unsigned variable)
{
    write_line(writer, "AT(%s, out, %u) = v%u;", ((const Kind *)writer->variables->pdata[variable])->c_type,
               row, variable);
}

static Kernel *writer_finish(Writer *writer)
{
    Kernel *kernel = g_new(Kernel, 1);
    kernel->body = g_string_free(writer->body, false);
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, kernel->body, -1);
    kernel->name = g_strdup_printf("k%.10s", digest);
    g_ptr_array_unref(writer->variables);
    return kernel;
}

static void kernel_free(void *data)
{
    Kernel *kernel = data;
    g_free(kernel->name);
    g_free(kernel->body);
    g_free(kernel);
}

static Kernel *generate_probe(const char *letters, const char *text)
{
    Writer writer = writer_new(NULL);
    unsigned operands[OPERAND_SLOTS];
    for (unsigned i = 1; letters[i]; i++)
        operands[i - 1] = define_input(&writer, kind_of_letter(letters[i]), i - 1);
    write_output(&writer, 0, define_by_ptx(&writer, letters, text, operands));
    return writer_finish(&writer);
}

static void add_probes(GPtrArray *kernels, const Pattern *patterns)
{
    for (const Pattern *pattern = patterns; pattern->text; pattern++) {
        g_autoptr(GPtrArray) texts = expand_pattern(pattern->text);
        for (unsigned i = 0; i < texts->len; i++)
            g_ptr_array_add(kernels, generate_probe(pattern->kinds, texts->pdata[i]));
    }
}

GPtrArray *generate_probes(void)
{
    GPtrArray *kernels = g_ptr_array_new_with_free_func(kernel_free);
    add_probes(kernels, ptx_patterns);
    add_probes(kernels, rewrite_patterns);
    return kernels;
}

/* A variable in scope, likelier a recent one, or else a new input. */
static unsigned pick_variable(Writer *writer, const Kind *kind)
{
    unsigned *next_slot = &writer->next_slots[kind - kinds];
    if (*next_slot >= OPERAND_SLOTS || one_in(writer->random, 2))
        for (unsigned i = writer->variables->len; i-- > 0;)
            if (writer->variables->pdata[i] == kind && one_in(writer->random, 2))
                return i;
    return define_input(writer, kind, (*next_slot)++ % OPERAND_SLOTS);
}

/* One of the texts of a pattern that gives that kind. The caller frees it. */
static char *pick_pattern(const Pattern **chosen, Writer *writer, const Pattern *patterns, const Kind *kind)
{
    int seen = 0;
    for (const Pattern *pattern = patterns; pattern->text; pattern++)
        if (pattern->kinds[0] == kind->letter && one_in(writer->random, ++seen))
            *chosen = pattern;
    g_autoptr(GPtrArray) texts = expand_pattern((*chosen)->text);
    return g_strdup(texts->pdata[g_rand_int_range(writer->random, 0, texts->len)]);
}

static char *constant(Writer *writer, const Kind *kind)
{
    /* Compilers treat the first few specially. */
    static const char *const floats[] = { "0.0", "1.0", "-1.0", "0.5",  "2.0", "0.25",
                                          "4.0", "3.0", "0.1",  "-1.7", "1e-3" };
    static const char *const integers[] = { "0", "1", "5", "256", "65535", "0x9e3779b9" };
    if (!fpv_types[kind->type].is_float)
        return g_strdup_printf("(%s)%s", kind->c_type, PICK(writer->random, integers));
    const char *value = PICK(writer->random, floats);
    if (kind->element_count == 2)
        return g_strdup_printf("__float2%s_rn(%s)", kind->letter == 'H' ? "half2" : "bfloat162", value);
    return g_strdup_printf("(%s)%s", kind->c_type, value);
}

static char *expression(Writer *writer, const Kind *kind, int depth);

static unsigned define_expression(Writer *writer, const Kind *kind, int depth)
{
    g_autofree char *value = expression(writer, kind, depth);
    return define(writer, kind, value);
}

static char *ptx_expression(Writer *writer, const Kind *kind, int depth)
{
    const Pattern *pattern = NULL;
    g_autofree char *text = pick_pattern(&pattern, writer, ptx_patterns, kind);
    unsigned operands[OPERAND_SLOTS];
    for (unsigned i = 1; pattern->kinds[i]; i++)
        operands[i - 1] = define_expression(writer, kind_of_letter(pattern->kinds[i]), depth - 1);
    return g_strdup_printf("v%u", define_by_ptx(writer, pattern->kinds, text, operands));
}

static char *cuda_expression(Writer *writer, const Kind *kind, int depth)
{
    const Pattern *pattern = NULL;
    g_autofree char *text = pick_pattern(&pattern, writer, cuda_patterns, kind);
    GString *filled = g_string_new(text);
    for (unsigned i = 1; pattern->kinds[i]; i++) {
        g_autofree char *operand = expression(writer, kind_of_letter(pattern->kinds[i]), depth - 1);
        g_string_replace(filled, (char[]){ '%', '0' + i, '\0' }, operand, 0);
    }
    return g_string_free(filled, false);
}

/* Mostly sums of products, since their fusion is the hardest thing to get right. */
static char *arithmetic(Writer *writer, const Kind *kind, int depth)
{
    static const char operators[] = { '*', '*', '*', '*', '+', '+', '-', '-', '-' };
    char symbol = PICK(writer->random, operators);
    g_autofree char *a = expression(writer, kind, depth - 1);
    g_autofree char *b =
        one_in(writer->random, 6) ? constant(writer, kind) : expression(writer, kind, depth - 1);
    bool swaps = one_in(writer->random, 2);
    const char *sign = one_in(writer->random, 10) ? "-" : "";
    return g_strdup_printf("(%s)(%s(%s %c %s))", kind->c_type, sign, swaps ? b : a, symbol, swaps ? a : b);
}

/* Writes the lines that the expression needs, and returns its text. */
static char *expression(Writer *writer, const Kind *kind, int depth)
{
    if (depth <= 0 || one_in(writer->random, 8))
        return one_in(writer->random, 24) ? constant(writer, kind)
                                          : g_strdup_printf("v%u", pick_variable(writer, kind));
    if (kind->letter == 'n' || one_in(writer->random, 7))
        return cuda_expression(writer, kind, depth);
    if (one_in(writer->random, fpv_types[kind->type].is_float ? 8 : 2))
        return ptx_expression(writer, kind, depth);
    return arithmetic(writer, kind, depth);
}

/* A block that adds to or replaces the variables from `first` to `last`. */
static void write_block(Writer *writer, const Kind *kind, unsigned first, unsigned last)
{
    static const char *const assignments[] = { "=", "=", "+=", "-=" };
    unsigned outer_count = writer->variables->len;
    writer->indent++;
    for (unsigned target = first; target <= last; target++) {
        if (writer->variables->pdata[target] != kind || (target < last && !one_in(writer->random, 3)))
            continue;
        g_autofree char *value = expression(writer, kind, 2);
        write_line(writer, "v%u %s %s;", target, PICK(writer->random, assignments), value);
    }
    writer->indent--;
    for (unsigned i = outer_count; i < writer->variables->len; i++)
        writer->variables->pdata[i] = NULL;
}

static void write_branch(Writer *writer, const Kind *kind, unsigned target)
{
    const Kind *compared = kind->element_count == 1 ? kind : kind_of_letter('f');
    g_autofree char *a = expression(writer, compared, 1);
    g_autofree char *b = expression(writer, compared, 0);
    write_line(writer, "if (%s < %s) {", a, b);
    write_block(writer, kind, target, target);
    if (one_in(writer->random, 2)) {
        write_line(writer, "} else {");
        write_block(writer, kind, target, target);
    }
    write_line(writer, "}");
}

static void write_loop(Writer *writer, const Kind *kind, unsigned target)
{
    if (one_in(writer->random, 3))
        write_line(writer, "for (u32 i = 0; i < %d; i++) {", g_rand_int_range(writer->random, 2, 6));
    else
        write_line(writer, "for (u32 i = 0, n = v%u %% 7; i < n; i++) {",
                   pick_variable(writer, kind_of_letter('n')));
    write_block(writer, kind, target - MIN(target, 2), target);
    write_line(writer, "}");
}

static Kernel *generate_formula(GRand *random)
{
    static const char letters[] = { 'f', 'f', 'f', 'f', 'f', 'f', 'd', 'd',
                                    'd', 'h', 'b', 'H', 'B', 'i', 'i', 'l' };
    const Kind *kind = kind_of_letter(PICK(random, letters));
    Writer writer = writer_new(random);
    unsigned earlier = define_expression(&writer, kind, g_rand_int_range(random, 1, 3));
    unsigned target = define_expression(&writer, kind, 2);
    if (one_in(random, 3))
        write_branch(&writer, kind, target);
    if (one_in(random, 4))
        write_loop(&writer, kind, target);
    g_autofree char *last = expression(&writer, kind, 2);
    g_autofree char *sum = g_strdup_printf("v%u %c %s", target, one_in(random, 2) ? '+' : '-', last);
    write_output(&writer, 0, define(&writer, kind, sum));
    write_output(&writer, 1, one_in(random, 2) ? earlier : define_expression(&writer, kind, 2));
    return writer_finish(&writer);
}

GPtrArray *generate_formulas(guint32 seed, unsigned count)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    GPtrArray *kernels = g_ptr_array_new_with_free_func(kernel_free);
    while (kernels->len < count)
        g_ptr_array_add(kernels, generate_formula(random));
    return kernels;
}

char *source_of(Kernel *const *kernels, unsigned count, unsigned threads)
{
    GString *source = g_string_new(prelude);
    g_string_append_printf(source, "#define THREADS %u\n", threads);
    for (unsigned i = 0; i < count; i++)
        g_string_append_printf(source, "\nextern \"C\" __global__ void %s(const u64 *in, u64 *out)\n{\n%s}\n",
                               kernels[i]->name, kernels[i]->body);
    return g_string_free(source, false);
}
