/* Short names for kernels, whose own may be thousands of characters of templates. */
#include "result/program.h"
#include "result/schema.h"

enum { LONGEST_LABEL = 32, LONGEST_STEM = 48, LONGEST_HINT = 20 };

/* Of the words in a kernel's name, from the one that tells a user most. */
typedef enum { WORD_LAMBDA, WORD_USERS, WORD_LIBRARYS, WORD_BASIC } WordKind;

typedef struct {
    char *text;
    WordKind kind;
} NameWord;

typedef struct {
    GString *bare;     /* without namespaces */
    char *stem;        /* without arguments too */
    GPtrArray *words;  /* NameWord: each in the arguments, once */
    GHashTable *texts; /* of those */
} ParsedName;

static void free_word(void *word)
{
    g_free(((NameWord *)word)->text);
    g_free(word);
}

static void free_parsed(void *data)
{
    ParsedName *parsed = data;
    g_string_free(parsed->bare, true);
    g_free(parsed->stem);
    g_hash_table_unref(parsed->texts);
    g_ptr_array_unref(parsed->words);
    g_free(parsed);
}

static WordKind kind_of(const char *qualified)
{
    static const char *const libraries[] = { "thrust::", "cub::", "cuda::", "std::", "::", "__", "nv::" };
    static const char *const basics[] = { "bool", "char",     "const", "double",   "false", "float",
                                          "int",  "lambda",   "long",  "operator", "short", "signed",
                                          "true", "unsigned", "void",  NULL };
    for (size_t i = 0; i < G_N_ELEMENTS(libraries); i++)
        if (g_str_has_prefix(qualified, libraries[i]))
            return WORD_LIBRARYS;
    return g_ascii_isdigit(*qualified) || g_strv_contains(basics, qualified) ? WORD_BASIC : WORD_USERS;
}

static void add_word(ParsedName *parsed, const char *qualified, bool numbers_lambda)
{
    const char *colon = strrchr(qualified, ':'), *last = colon ? colon + 1 : qualified;
    g_string_append(parsed->bare, last);
    g_autofree char *text = g_strconcat(numbers_lambda ? "lambda#" : "", last, NULL);
    if (!parsed->stem || !*last || g_hash_table_contains(parsed->texts, text))
        return;
    g_hash_table_add(parsed->texts, text);
    const NameWord word = { g_steal_pointer(&text), numbers_lambda ? WORD_LAMBDA : kind_of(qualified) };
    g_ptr_array_add(parsed->words, g_memdup2(&word, sizeof word));
}

static ParsedName *parse_name(const char *name)
{
    static const char anonymous[] = "(anonymous namespace)::";
    ParsedName *parsed = g_new(ParsedName, 1);
    *parsed = (ParsedName){ g_string_new(NULL), NULL, g_ptr_array_new_with_free_func(free_word),
                            g_hash_table_new(g_str_hash, g_str_equal) };
    g_autoptr(GString) valid = g_string_new(NULL);
    g_autofree char *characters = g_utf8_make_valid(name, -1);
    g_string_replace(g_string_assign(valid, characters), anonymous, "", 0);
    for (const char *at = valid->str; *at;) {
        const size_t length = strspn(at, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "_:");
        if (length > 0) {
            g_autofree char *qualified = g_strndup(at, length);
            add_word(parsed, qualified, at > valid->str && at[-1] == '#');
            at += length;
            continue;
        }
        if (!parsed->stem && strchr("<( ", *at))
            parsed->stem = g_strdup(parsed->bare->str);
        g_string_append_c(parsed->bare, *at++);
    }
    if (!parsed->stem)
        parsed->stem = g_strdup(parsed->bare->str);
    return parsed;
}

/* The word that the fewest kernels of its stem share, and of those the most telling. A word that tells it
 * from none is worth showing only if it is the user's own. */
static const char *hint_of(const ParsedName *parsed, const GPtrArray *all)
{
    g_autoptr(GPtrArray) namesakes = g_ptr_array_new();
    FPV_EACH(ParsedName, other, all)
        if (g_str_equal(other->stem, parsed->stem))
            g_ptr_array_add(namesakes, other);
    const NameWord *best = NULL;
    guint fewest = namesakes->len;
    FPV_EACH(const NameWord, word, parsed->words) {
        guint sharers = 0;
        FPV_EACH(const ParsedName, other, namesakes)
            sharers += g_hash_table_contains(other->texts, word->text);
        if (sharers < fewest || (sharers == fewest && word->kind < (best ? best->kind : WORD_LIBRARYS))) {
            best = word;
            fewest = sharers;
        }
    }
    return best ? best->text : NULL;
}

static char *cut_to(const char *text, long most)
{
    if (g_utf8_strlen(text, -1) <= most)
        return g_strdup(text);
    g_autofree char *start = g_utf8_substring(text, 0, most - 1);
    return g_strconcat(start, "…", NULL);
}

static char *shortened(const char *name, const ParsedName *parsed, const GPtrArray *all)
{
    if (strlen(name) <= LONGEST_LABEL)
        return g_strdup(name);
    if (parsed->bare->len <= LONGEST_LABEL || parsed->words->len == 0)
        return cut_to(parsed->bare->str, LONGEST_STEM);
    const char *word = hint_of(parsed, all);
    g_autofree char *stem = cut_to(parsed->stem, LONGEST_STEM);
    g_autofree char *hint = word ? cut_to(word, LONGEST_HINT) : NULL;
    return g_strconcat(stem, "<…", hint ? hint : "", hint && !g_str_has_suffix(hint, "…") ? "…" : "", ">",
                       NULL);
}

/* Labels that are still alike are numbered, in the order of their kernels' first launches. A whole name
 * stays as it is, so that no label holds the name that it stands for. */
static void number_alike(const GPtrArray *kernels, guint first)
{
    g_autofree char *label = g_strdup(((FpvKernelUse *)kernels->pdata[first])->label);
    g_autoptr(GPtrArray) alike = g_ptr_array_new();
    FPV_EACH(FpvKernelUse, kernel, kernels)
        if (g_str_equal(kernel->label, label))
            g_ptr_array_add(alike, kernel);
    for (guint i = 0; alike->len > 1 && i < alike->len; i++) {
        FpvKernelUse *kernel = alike->pdata[i];
        if (g_str_equal(kernel->name, label))
            continue;
        g_free(kernel->label);
        kernel->label = g_strdup_printf("%s #%u", label, i + 1);
    }
}

static void add_unlisted(FpvResult *result, const char *name, bool is_library)
{
    if (!name || fpv_result_find_kernel(result, name))
        return;
    FpvKernelUse *kernel = fpv_record_append(result->program.kernels, &fpv_kernel_use_schema);
    kernel->name = g_strdup(name);
    kernel->is_library = is_library;
}

void fpv_result_label_kernels(FpvResult *result)
{
    FPV_EACH(const FpvRunResult, run, result->runs)
        FPV_EACH(const FpvOutputResult, output, run->outputs)
            add_unlisted(result, output->kernel, output->is_library);
    FPV_EACH(const FpvFinding, finding, result->findings)
        add_unlisted(result, finding->kernel, false);

    const GPtrArray *kernels = result->program.kernels;
    g_autoptr(GPtrArray) parsed = g_ptr_array_new_with_free_func(free_parsed);
    FPV_EACH(const FpvKernelUse, kernel, kernels)
        g_ptr_array_add(parsed, parse_name(kernel->name));
    for (guint i = 0; i < kernels->len; i++) {
        FpvKernelUse *kernel = kernels->pdata[i];
        g_free(kernel->label);
        kernel->label = shortened(kernel->name, parsed->pdata[i], parsed);
    }
    for (guint i = 0; i < kernels->len; i++)
        number_alike(kernels, i);
}

const FpvKernelUse *fpv_result_find_kernel(const FpvResult *result, const char *name)
{
    FPV_EACH(const FpvKernelUse, kernel, result->program.kernels)
        if (g_strcmp0(kernel->name, name) == 0)
            return kernel;
    return NULL;
}

const char *fpv_kernel_label(const FpvResult *result, const char *name)
{
    const FpvKernelUse *kernel = fpv_result_find_kernel(result, name);
    return kernel && kernel->label ? kernel->label : name;
}

/* How much of a template's name, at the start of `text`, is namespaces. */
static size_t namespaces_at(const char *text, const char *name)
{
    const size_t stem = strcspn(name, "<");
    const char *colons =
        name[stem] && strncmp(text, name, stem) == 0 ? g_strrstr_len(name, (gssize)stem, "::") : NULL;
    return colons ? (size_t)(colons - name) + strlen("::") : 0;
}

char *fpv_text_with_labels(const FpvResult *result, const char *text)
{
    GString *out = g_string_new(NULL);
    while (*text) {
        const FpvKernelUse *longest = NULL; /* one name may begin with another */
        size_t namespaces = 0;
        FPV_EACH(const FpvKernelUse, kernel, result->program.kernels) {
            if (!kernel->label || *kernel->name != *text)
                continue;
            if (g_str_has_prefix(text, kernel->name) &&
                (!longest || strlen(kernel->name) > strlen(longest->name)))
                longest = kernel;
            if (!g_str_equal(kernel->label, kernel->name))
                namespaces = MAX(namespaces, namespaces_at(text, kernel->name));
        }
        if (longest || namespaces == 0)
            g_string_append_len(out, longest ? longest->label : text, longest ? -1 : 1);
        text += longest ? strlen(longest->name) : MAX(namespaces, 1);
    }
    return g_string_free(out, false);
}
