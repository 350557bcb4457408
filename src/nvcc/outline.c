#include "nvcc/outline.h"

#include "nvcc/preprocessed.h"

#include <string.h>

enum { MOST_DEPTH = 256 };

typedef struct {
    const char *at;     /* a token, or the NUL */
    const char *passed; /* the end of the token before it */
    GArray *parts;
    bool is_lost;
} Scanner;

size_t fpv_word_length(const char *text)
{
    size_t length = 0;
    while (g_ascii_isalnum(text[length]) || text[length] == '_')
        length++;
    return length;
}

static bool is_word(const char *text, const char *word)
{
    return text[0] == word[0] && fpv_word_length(text) == strlen(word) && !strncmp(text, word, strlen(word));
}

static bool is_among(const char *text, const char *const *words)
{
    while (*words && !is_word(text, *words))
        words++;
    return *words;
}

static const char *token_from(const char *text)
{
    while (g_ascii_isspace(*text) || *text == '#')
        text = fpv_preprocessed_token_end(text) + 1;
    return text;
}

static void advance(Scanner *scanner)
{
    scanner->is_lost |= !*scanner->at;
    if (scanner->is_lost)
        return;
    scanner->passed = fpv_preprocessed_token_end(scanner->at) + 1;
    scanner->at = token_from(scanner->passed);
}

static bool reaches_device(const char *token)
{
    static const char *const spaces[] = { "device", "global", "constant", "shared", "managed", NULL };
    if (is_word(token, "__attribute__"))
        return is_among(token + strlen("__attribute__") + strspn(token + strlen("__attribute__"), "( "),
                        spaces);
    return is_word(token, "constexpr") || is_word(token, "consteval");
}

/* From an opening bracket to past its match. Returns whether anything there `reaches_device`. */
static bool skip_group(Scanner *scanner)
{
    bool reaches = false;
    int depth = 0;
    do {
        const char c = *scanner->at;
        depth += (c == '(' || c == '[' || c == '{') - (c == ')' || c == ']' || c == '}');
        reaches |= reaches_device(scanner->at);
        advance(scanner);
    } while (depth > 0 && !scanner->is_lost);
    return reaches;
}

/* A template's parameters. */
static void skip_angles(Scanner *scanner)
{
    int depth = 0;
    do {
        depth += (*scanner->at == '<') - (*scanner->at == '>');
        if (*scanner->at == '(')
            skip_group(scanner);
        else
            advance(scanner);
    } while (depth > 0 && !scanner->is_lost && *scanner->at != ';');
}

/* What a declaration has shown so far. */
typedef struct {
    FpvPart part;
    const char *previous;
    bool opens_scope, has_class_key, has_parameters, has_value, has_initialisers, is_deduced;
} Head;

static bool scan_scope(Scanner *scanner, bool is_class, bool is_global, int depth);

static void read_word(Head *head, Scanner *scanner)
{
    static const char *const class_keys[] = { "struct", "class", "union", NULL };
    static const char *const with_operands[] = { "__attribute__", "__declspec", "alignas",
                                                 "decltype",      "__typeof__", NULL };
    const char *word = scanner->at;
    head->part.may_reach_device |= reaches_device(word);
    head->is_deduced |= is_word(word, "auto");
    head->has_class_key |= is_among(word, class_keys) && !is_word(head->previous, "enum");
    if (head->has_class_key && !head->part.name && is_among(head->previous, class_keys))
        head->part.name = word;
    if (is_word(word, "namespace") && is_word(head->previous, "using"))
        head->part.kind = FPV_PART_USING_NAMESPACE;
    else
        head->opens_scope |= is_word(word, "namespace");
    advance(scanner);
    if (is_word(word, "template") && *scanner->at == '<') {
        head->part.is_template = true;
        skip_angles(scanner);
    } else if (is_among(word, with_operands) && *scanner->at == '(') {
        skip_group(scanner);
    } else if (is_word(word, "operator") && !head->has_value && !head->has_parameters) {
        do
            advance(scanner);
        while (*scanner->at != '(' && *scanner->at != ';' && !scanner->is_lost);
    }
    head->previous = word;
}

/* At an opening brace. Returns whether the declaration ends with its match. */
static bool read_braces(Head *head, Scanner *scanner, int depth)
{
    FpvPart *part = &head->part;
    const bool is_initialiser =
        head->has_value ||
        (head->has_initialisers && (fpv_word_length(head->previous) || *head->previous == '>'));
    if (head->has_parameters && !is_initialiser) {
        part->body = scanner->at;
        part->may_reach_device |= head->is_deduced;
        skip_group(scanner);
        return !is_word(scanner->at, "catch");
    }
    if (head->has_class_key && !is_initialiser && part->kind != FPV_PART_CLASS) {
        part->kind = FPV_PART_CLASS;
        advance(scanner);
        part->may_reach_device |= scan_scope(scanner, true, false, depth + 1);
        advance(scanner);
    } else {
        part->may_reach_device |= skip_group(scanner);
    }
    return false;
}

static void read_parentheses(Head *head, Scanner *scanner)
{
    if (!head->has_parameters && !head->has_value && head->part.kind == FPV_PART_OTHER) {
        head->has_parameters = true;
        head->part.kind = FPV_PART_FUNCTION;
        head->part.name = fpv_word_length(head->previous) ? head->previous : NULL;
    }
    head->part.may_reach_device |= skip_group(scanner);
}

/* Returns whether it `may_reach_device`. */
static bool scan_declaration(Scanner *scanner, bool is_member, bool is_global, int depth)
{
    Head head = { { FPV_PART_OTHER, scanner->at, .is_member = is_member, .is_global = is_global },
                  .previous = "" };
    for (bool is_over = false; !is_over && !scanner->is_lost;) {
        const char *token = scanner->at;
        if (fpv_word_length(token)) {
            read_word(&head, scanner);
            continue;
        }
        if (*token == '{' && (head.opens_scope || *head.previous == '"')) {
            advance(scanner);
            scan_scope(scanner, false, is_global && !head.opens_scope, depth + 1);
            advance(scanner);
            return false;
        }
        if (*token == '{') {
            is_over = read_braces(&head, scanner, depth);
        } else if (*token == '(') {
            read_parentheses(&head, scanner);
        } else {
            scanner->is_lost |= *token == '}' || *token == ')';
            is_over = *token == ';';
            head.has_value |= *token == '=';
            head.has_initialisers |=
                head.has_parameters && *token == ':' && token[1] != ':' && token[-1] != ':';
            advance(scanner);
        }
        head.previous = *token == '{' ? "}" : token;
    }
    head.part.end = scanner->passed;
    g_array_append_val(scanner->parts, head.part);
    return head.part.may_reach_device;
}

/* Up to its closing brace. Returns whether any of its own declarations `may_reach_device`. */
static bool scan_scope(Scanner *scanner, bool is_class, bool is_global, int depth)
{
    bool reaches = false;
    scanner->is_lost |= depth > MOST_DEPTH;
    while (*scanner->at && *scanner->at != '}' && !scanner->is_lost)
        reaches |= scan_declaration(scanner, is_class, is_global, depth);
    return reaches;
}

GArray *fpv_outline(const char *code)
{
    Scanner scanner = { token_from(code), code, g_array_new(false, false, sizeof(FpvPart)), false };
    scan_scope(&scanner, false, true, 0);
    return scanner.is_lost || *scanner.at ? g_array_set_size(scanner.parts, 0) : scanner.parts;
}
