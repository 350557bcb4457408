/* A whole program may have the same thing to say of dozens of kernels. */
#include "report/describe.h"
#include "result/program.h"

enum { SCREEN_GROUPS = 4, DOCUMENT_SENTENCES = 100 };

/* The caller frees them. Some are empty. */
static char **words_of(const char *text)
{
    g_autofree char *spaced = g_strdup(text);
    return g_strsplit(g_strcanon(spaced, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "_", ' '), " ", -1);
}

static void add_words(GHashTable *names, const char *text)
{
    g_autofree char **words = words_of(text);
    for (char **word = words; *word; word++)
        g_hash_table_add(names, *word);
}

static GHashTable *words_of_names(const FpvResult *result)
{
    GHashTable *names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    FPV_EACH(const FpvKernelUse, kernel, result->program.kernels)
        add_words(names, fpv_kernel_label(result, kernel->name));
    FPV_EACH(const FpvRunResult, run, result->runs) {
        add_words(names, run->build);
        FPV_EACH(const FpvOutputResult, output, run->outputs)
            add_words(names, output->name);
    }
    return names;
}

/* What is left without numbers and names. */
static char *shape_of(const char *sentence, GHashTable *names)
{
    GString *shape = g_string_new(NULL);
    g_auto(GStrv) words = words_of(sentence);
    for (char **word = words; *word; word++)
        if (**word && !strpbrk(*word, G_CSET_DIGITS) && !g_hash_table_contains(names, *word))
            fpv_append_item(shape, " ", "%s", *word);
    return g_string_free(shape, false);
}

/* Lists of like sentences, by the first of each. */
static GPtrArray *group_sentences(const FpvResult *result, const GPtrArray *sentences)
{
    GPtrArray *groups = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    g_autoptr(GHashTable) names = words_of_names(result);
    g_autoptr(GHashTable) by_shape = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    FPV_EACH(const char, sentence, sentences) {
        char *text = fpv_text_with_labels(result, sentence);
        g_autofree char *shape = shape_of(text, names);
        GPtrArray *group = g_hash_table_lookup(by_shape, shape);
        if (!group) {
            g_ptr_array_add(groups, group = g_ptr_array_new_with_free_func(g_free));
            g_hash_table_insert(by_shape, g_steal_pointer(&shape), group);
        }
        g_ptr_array_add(group, text);
    }
    return groups;
}

GPtrArray *fpv_sentences_folded(const FpvResult *result, const GPtrArray *sentences, FpvDetail detail)
{
    const guint most = !result->is_of_program        ? G_MAXUINT
                       : detail == FPV_DETAIL_SCREEN ? SCREEN_GROUPS
                                                     : DOCUMENT_SENTENCES;
    GPtrArray *lines = g_ptr_array_new_with_free_func(g_free);
    if (sentences->len <= most) {
        FPV_EACH(const char, sentence, sentences)
            g_ptr_array_add(lines, fpv_text_with_labels(result, sentence));
        return lines;
    }
    g_autoptr(GPtrArray) groups = group_sentences(result, sentences);
    guint untold = sentences->len;
    FPV_EACH(const GPtrArray, group, groups) {
        if (lines->len >= most && untold > 1)
            break;
        const FpvWord others = fpv_printed(" (and %u more like it)", group->len - 1);
        g_ptr_array_add(lines, g_strconcat(group->pdata[0], group->len > 1 ? others.text : "", NULL));
        untold -= group->len;
    }
    if (untold > 0)
        g_ptr_array_add(lines, g_strdup_printf("and %u more, which the result's JSON has", untold));
    return lines;
}

void fpv_describe_remarks(FpvPage *page, const FpvResult *result, FpvDetail detail, FpvTone tone,
                          const char *label, const GPtrArray *sentences)
{
    g_autoptr(GPtrArray) lines = fpv_sentences_folded(result, sentences, detail);
    fpv_page_remarks(page, tone, label, lines);
}
