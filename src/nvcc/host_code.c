#include "nvcc/host_code.h"

#include "base/each.h"
#include "nvcc/headers.h"
#include "nvcc/outline.h"

#include <stdlib.h>
#include <string.h>

#define NEW_BODY "{ asm volatile(\"" FPV_CUT_MARKER ";\"); for (;;) {}"

/* Lines that follow each other in one file, from a line marker to the next. */
typedef struct {
    const char *start, *end;
    char *file;
    long first_line;
} Stretch;

static void clear_stretch(void *stretch)
{
    g_free(((Stretch *)stretch)->file);
}

static const char *next_line(const char *text)
{
    text = strchrnul(text, '\n');
    return text + (*text != '\0');
}

static GArray *find_stretches(const char *code)
{
    GArray *stretches = g_array_new(false, false, sizeof(Stretch));
    g_array_set_clear_func(stretches, clear_stretch);
    const char *end = strchr(code, '\0');
    for (const char *line = code; *line; line = next_line(line)) {
        const char *next = next_line(line);
        const char *open = g_str_has_prefix(line, "# ") ? memchr(line, '"', next - line) : NULL;
        const char *close = open ? memrchr(open + 1, '"', next - open - 1) : NULL;
        if (!close)
            continue;
        if (stretches->len)
            g_array_index(stretches, Stretch, stretches->len - 1).end = line;
        g_autofree char *escaped = g_strndup(open + 1, close - open - 1);
        g_array_append_val(stretches,
                           ((Stretch){ next, end, g_strcompress(escaped), strtol(line + 1, NULL, 10) }));
    }
    return stretches;
}

typedef enum { KEEP, CUT_BODY, CUT_WHOLE } Cut;

typedef struct {
    GArray *parts, *stretches;
    const char *toolkit_headers;
    Cut *cuts; /* of each part */
} Surgery;

static Surgery surgery_start(const char *code, const char *toolkit_headers)
{
    GArray *parts = fpv_outline(code);
    return (Surgery){ parts, find_stretches(code), toolkit_headers, g_new0(Cut, parts->len) };
}

static void surgery_clear(Surgery *surgery)
{
    g_array_unref(surgery->parts);
    g_array_unref(surgery->stretches);
    g_free(surgery->cuts);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Surgery, surgery_clear)

static bool is_users(const Surgery *surgery, const char *at)
{
    FPV_EACH_IN(const Stretch, stretch, surgery->stretches) {
        if (at >= stretch->end)
            continue;
        g_autofree char *folder = g_path_get_dirname(stretch->file);
        return !fpv_is_header_folder(folder, surgery->toolkit_headers);
    }
    return true;
}

static bool part_calls(const FpvPart *part, const char *name, size_t length)
{
    for (const char *at = part->start; (at = memmem(at, part->end - at, name, length)); at += length) {
        const char *after = at + length + strspn(at + length, " \t\n");
        if ((at == part->start || !fpv_word_length(at - 1)) && (*after == '(' || *after == '<'))
            return true;
    }
    return false;
}

/* A host function may hold a lambda for the device. */
static bool has_device_code(const FpvPart *part)
{
    static const char attribute[] = "__attribute__((device))";
    return part->may_reach_device ||
           memmem(part->start, part->end - part->start, attribute, strlen(attribute));
}

/* A class is passed over, since its members are parts too. */
static bool device_calls(const Surgery *surgery, const char *name)
{
    FPV_EACH_IN(const FpvPart, part, surgery->parts)
        if (has_device_code(part) && part->kind != FPV_PART_CLASS &&
            part_calls(part, name, fpv_word_length(name)) && is_users(surgery, part->start))
            return true;
    return false;
}

bool fpv_device_code_calls(const char *code, const char *name, const char *toolkit_headers)
{
    g_auto(Surgery) surgery = surgery_start(code, toolkit_headers);
    return !surgery.parts->len || device_calls(&surgery, name);
}

typedef struct {
    const char *file, *message;
    long line;
} CompilerError;

/* A second declaration of a name must stay, or the first would take its place. */
static bool is_about_missing_name(const CompilerError *error)
{
    return g_regex_match_simple(
        "is undefined|must be a (class or )?namespace name|incomplete type|is not a template|"
        "not a class or struct name",
        error->message, G_REGEX_RAW, 0);
}

static Cut choose_cut(const Surgery *surgery, const FpvCutting *cutting, const FpvPart *part,
                      const char *line, const CompilerError *error)
{
    if (part->may_reach_device)
        return KEEP;
    if (part->body && part->body < next_line(line) && !g_str_has_prefix(part->body, NEW_BODY))
        return CUT_BODY;
    if (part->is_member)
        return KEEP;
    if (part->kind == FPV_PART_USING_NAMESPACE)
        return cutting->lacks_headers ? CUT_WHOLE : KEEP;
    /* Without a body, it may be a variable with its constructor's arguments. */
    const bool is_free_function = part->kind == FPV_PART_FUNCTION && part->name &&
                                  !g_str_has_prefix(part->name, "operator") &&
                                  !device_calls(surgery, part->name);
    if (part->kind == FPV_PART_FUNCTION && (part->body || !is_free_function))
        return is_free_function ? CUT_WHOLE : KEEP;
    return part->is_global && !part->is_template && is_about_missing_name(error) ? CUT_WHOLE : KEEP;
}

static void note_cut(const FpvCutting *cutting, const FpvPart *part, const CompilerError *error)
{
    g_autofree char *file = g_path_get_basename(error->file);
    g_autofree char *name = part->name ? g_strndup(part->name, fpv_word_length(part->name)) : NULL;
    g_autofree char *start = g_strdup_printf("%s (%s:", name ? name : "a declaration", file);
    FPV_EACH(const char, earlier, cutting->cut)
        if (name && g_str_has_prefix(earlier, start))
            return;
    g_ptr_array_add(cutting->cut, g_strdup_printf("%s%ld)", start, error->line));
}

/* Marks what lies on that line. A class goes only if no member's body takes the blame. Parts come inner
 * first. */
static bool mark_line(Surgery *surgery, const FpvCutting *cutting, const char *line,
                      const CompilerError *error)
{
    bool is_mended = false;
    for (unsigned i = 0; i < surgery->parts->len; i++) {
        const FpvPart *part = &g_array_index(surgery->parts, FpvPart, i);
        if (part->end <= line || part->start >= next_line(line) ||
            (part->kind == FPV_PART_CLASS && is_mended))
            continue;
        const Cut cut = choose_cut(surgery, cutting, part, line, error);
        if (cut != KEEP && surgery->cuts[i] == KEEP)
            note_cut(cutting, part, error);
        surgery->cuts[i] = MAX(surgery->cuts[i], cut);
        is_mended |= surgery->cuts[i] != KEEP;
    }
    return is_mended;
}

static bool mark_error(Surgery *surgery, const FpvCutting *cutting, const CompilerError *error)
{
    bool is_mended = false;
    FPV_EACH_IN(const Stretch, stretch, surgery->stretches) {
        if (stretch->first_line > error->line || !g_str_equal(stretch->file, error->file))
            continue;
        const char *line = stretch->start;
        for (long number = stretch->first_line; number < error->line && line < stretch->end; number++)
            line = next_line(line);
        is_mended |= line < stretch->end && mark_line(surgery, cutting, line, error);
    }
    return is_mended;
}

/* All else keeps its line, and pragmas their effect. */
static void append_blanks(GString *text, const char *start, const char *end)
{
    for (const char *line = next_line(start); line <= end && line[-1] == '\n'; line = next_line(line)) {
        g_string_append_c(text, '\n');
        if (*line == '#' && !g_str_has_prefix(line, "#pragma unroll") &&
            !g_str_has_prefix(line, "#pragma omp"))
            g_string_append_len(text, line, strchrnul(line, '\n') - line);
        if (!*line)
            break;
    }
}

typedef struct {
    const char *start, *end;
    bool is_body;
} Gap;

static int compare_gaps(const void *a, const void *b)
{
    const char *first = ((const Gap *)a)->start, *second = ((const Gap *)b)->start;
    return (first > second) - (first < second);
}

static char *apply_cuts(const Surgery *surgery, const char *code)
{
    g_autoptr(GArray) gaps = g_array_new(false, false, sizeof(Gap));
    for (unsigned i = 0; i < surgery->parts->len; i++) {
        const FpvPart *part = &g_array_index(surgery->parts, FpvPart, i);
        const bool is_body = surgery->cuts[i] == CUT_BODY;
        if (surgery->cuts[i] != KEEP)
            g_array_append_val(gaps, ((Gap){ is_body ? part->body : part->start, part->end, is_body }));
    }
    g_array_sort(gaps, compare_gaps);
    GString *text = g_string_new(NULL);
    FPV_EACH_IN(const Gap, gap, gaps) {
        if (gap->start < code)
            continue;
        g_string_append(g_string_append_len(text, code, gap->start - code), gap->is_body ? NEW_BODY : "");
        append_blanks(text, gap->start, gap->end - 1);
        g_string_append(text, gap->is_body ? "}" : "");
        code = gap->end;
    }
    return g_string_free(g_string_append(text, code), false);
}

char *fpv_cut_host_code(const FpvCutting *cutting, const char *code, const char *log)
{
    g_auto(Surgery) surgery = surgery_start(code, cutting->toolkit_headers);
    g_autoptr(GRegex) regex =
        g_regex_new("^(\\S.*?)\\((\\d+)\\): error\\b(.*)", G_REGEX_RAW | G_REGEX_MULTILINE, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    bool has_cut = false;
    for (bool found = g_regex_match(regex, log, 0, &match); found; found = g_match_info_next(match, NULL)) {
        g_auto(GStrv) groups = g_match_info_fetch_all(match);
        if (g_str_equal(groups[1], cutting->ignored_file))
            continue;
        if (!mark_error(&surgery, cutting,
                        &(CompilerError){ groups[1], groups[3], strtol(groups[2], NULL, 10) }))
            return NULL;
        has_cut = true;
    }
    return has_cut ? apply_cuts(&surgery, code) : NULL;
}
