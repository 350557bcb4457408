/* Damaged PTX gives an error or a program that runs safely. The sanitizers are the judges of "safely". */
#include "tests/ptx/harness.h"

#include "base/error.h"

enum { MUTANTS_PER_TEST = 400, BUDGET = 200000 };

static GPtrArray *split_into_words(const char *text)
{
    GPtrArray *words = g_ptr_array_new_with_free_func(g_free);
    for (size_t length; *text; text += length) {
        for (length = 1; g_ascii_isalnum(text[length]) && (g_ascii_isalnum(*text) || strchr("%.", *text));)
            length++;
        g_ptr_array_add(words, g_strndup(text, length));
    }
    return words;
}

/* Most changes swap a word for one of its kind, since those get past the parser. */
static const char *replacement(GRand *rng, const GPtrArray *words, const char *word)
{
    static const char *const numbers[] = {
        "0", "1", "3", "33", "255", "4096", "-1", "-8", "0x7fffffff", "0x100000000", "0x8000000000000000"
    };
    static const char *const marks[] = { "", "{", "}", "\"", "\xff", "/*", "[", "(", "!", "_", ";", "," };
    if (!g_rand_int_range(rng, 0, 8))
        return marks[g_rand_int_range(rng, 0, G_N_ELEMENTS(marks))];
    if (g_ascii_isdigit(*word))
        return numbers[g_rand_int_range(rng, 0, G_N_ELEMENTS(numbers))];
    for (;;) {
        const char *other = words->pdata[g_rand_int_range(rng, 0, (int)words->len)];
        if (*other == *word || (g_ascii_isalpha(*other) && g_ascii_isalpha(*word)))
            return other;
    }
}

static char *mutate(GRand *rng, const GPtrArray *words)
{
    g_autofree const char **chosen = g_new0(const char *, words->len + 1);
    memcpy(chosen, words->pdata, words->len * sizeof *chosen);
    for (int changes = g_rand_int_range(rng, 1, 3); changes > 0;) {
        int at = g_rand_int_range(rng, 0, (int)words->len);
        const char *word = words->pdata[at];
        if (strlen(word) == 1 && !g_ascii_isalnum(*word) && g_rand_int_range(rng, 0, 20))
            continue;
        chosen[at] = g_rand_int_range(rng, 0, 100) ? replacement(rng, words, word) : NULL; /* cut short */
        changes--;
    }
    return g_strjoinv("", (char **)chosen);
}

static char *seed_text(int number)
{
    if (number % 4 == 3)
        return random_kernel(number);
    g_autofree char *path = fpv_test_source_path("tests/ptx/instructions.ptx");
    char *text = NULL;
    ck_assert(g_file_get_contents(path, &text, NULL, NULL));
    return text;
}

static bool runs(const char *text, GError **error)
{
    g_autoptr(FpvProgram) program = try_link(text, NULL, error);
    if (!program)
        return false;
    g_autoptr(FpvProgram) faster = optimised(program);
    g_autoptr(FpvChecker) checker = fpv_checker_new();
    g_autoptr(FpvArray) out = try_run(faster, checker, BUDGET, error);
    return out;
}

START_TEST(mutants_run_or_are_refused)
{
    g_autoptr(GRand) rng = g_rand_new_with_seed(_i);
    g_autofree char *text = seed_text(_i);
    g_autoptr(GError) seed_error = NULL;
    runs(text, &seed_error);
    fpv_assert_ok(seed_error);
    g_autoptr(GPtrArray) words = split_into_words(text);
    unsigned run_count = 0;
    for (int i = 0; i < MUTANTS_PER_TEST; i++) {
        g_autoptr(GError) error = NULL;
        g_autofree char *mutant = mutate(rng, words);
        bool has_run = runs(mutant, &error);
        ck_assert_msg(has_run
                          ? !error
                          : error && error->domain == FPV_ERROR && g_utf8_validate(error->message, -1, NULL),
                      "seed %d, mutant %d", _i, i);
        run_count += has_run;
    }
    ck_assert(run_count > MUTANTS_PER_TEST / 20 && run_count < MUTANTS_PER_TEST);
}
END_TEST

FPV_TESTS(mutate)
{
    tcase_add_loop_test(tests, mutants_run_or_are_refused, 0, fpv_test_rounds(4));
}
