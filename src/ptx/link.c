/* Finds what a kernel reaches, and puts it in order. */
#include "ptx/linker.h"

#include <string.h>

enum { CALL_DEPTH_LIMIT = 1024 };

static void free_names(void *data)
{
    FpvNames *names = data;
    g_clear_pointer(&names->symbols, g_hash_table_unref);
    g_free(names);
}

static void free_body(void *data)
{
    FpvBody *body = data;
    g_array_unref(body->code);
    g_array_unref(body->prologue);
    g_ptr_array_unref(body->parameters);
    g_ptr_array_unref(body->results);
    g_ptr_array_unref(body->calls);
    g_array_unref(body->locals);
    g_free(body);
}

static FpvLinker new_linker(const FpvModule *module, const FpvEntry *entry)
{
    return (FpvLinker){
        .module = module,
        .program = fpv_program_new(entry->name, entry->parameters),
        .mnemonics = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free),
        .addresses = g_hash_table_new_full(NULL, NULL, NULL, g_free),
        .is_header = g_hash_table_new(NULL, NULL),
        .bodies = g_ptr_array_new_with_free_func(free_body),
        .body_of = g_hash_table_new(NULL, NULL),
        .passed = g_ptr_array_new_with_free_func(fpv_passed_free),
        .pointed_to = g_ptr_array_new(),
        .is_pointed_to = g_hash_table_new(NULL, NULL),
        .unread = g_array_new(FALSE, FALSE, sizeof(FpvUnread)),
        .scratch = g_string_new(NULL),
        .all_names = g_ptr_array_new_with_free_func(free_names),
        .label_uses = g_array_new(FALSE, FALSE, sizeof(FpvLabelUse)),
        .inlined_places = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
    };
}

static void clear_linker(FpvLinker *linker)
{
    fpv_program_free(linker->program);
    g_hash_table_unref(linker->mnemonics);
    g_hash_table_unref(linker->addresses);
    g_hash_table_unref(linker->is_header);
    g_ptr_array_unref(linker->bodies);
    g_hash_table_unref(linker->body_of);
    g_ptr_array_unref(linker->passed);
    g_ptr_array_unref(linker->pointed_to);
    g_hash_table_unref(linker->is_pointed_to);
    g_array_unref(linker->unread);
    g_string_free(linker->scratch, TRUE);
    g_ptr_array_unref(linker->all_names);
    g_array_unref(linker->label_uses);
    g_hash_table_unref(linker->inlined_places);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(FpvLinker, clear_linker)

static FpvBody *reach(FpvLinker *linker, const FpvRoutine *routine, FpvPlace call_place)
{
    FpvBody *body = g_hash_table_lookup(linker->body_of, routine);
    if (body)
        return body;
    body = g_new(FpvBody, 1);
    *body = (FpvBody){
        .routine = routine,
        .call_place = call_place,
        .code = g_array_new(FALSE, FALSE, sizeof(FpvInstruction)),
        .prologue = g_array_new(FALSE, FALSE, sizeof(FpvInstruction)),
        .parameters = g_ptr_array_new(),
        .results = g_ptr_array_new(),
        .calls = g_ptr_array_new_with_free_func(fpv_call_free),
        .locals = g_array_new(FALSE, FALSE, sizeof(FpvLocal)),
    };
    g_ptr_array_add(linker->bodies, body);
    g_hash_table_insert(linker->body_of, (void *)routine, body);
    return body;
}

/* An indirect call may reach each function that fits it and whose address the kernel can get. */
static void reach_pointed_to(FpvLinker *linker, FpvPtxCall *call)
{
    for (; call->candidates_seen < linker->pointed_to->len; call->candidates_seen++) {
        const FpvRoutine *routine = linker->pointed_to->pdata[call->candidates_seen];
        if (fpv_call_fits(call, routine))
            g_ptr_array_add(call->callees, reach(linker, routine, call->place));
    }
}

/* An application's memory may hold the address of any function that a mov or an initialiser names. */
static void point_to_all(FpvLinker *linker)
{
    FpvLexer lexer = fpv_lexer_start(linker->module->file_name, linker->module->text);
    bool may_take_address = false;
    while (lexer.token.kind != FPV_TOKEN_END) {
        const FpvToken token = fpv_lex_next(&lexer);
        if (token.kind == FPV_TOKEN_MARK && strchr("=;", *token.text))
            may_take_address = *token.text == '=';
        if (token.kind != FPV_TOKEN_WORD)
            continue;
        if (may_take_address) {
            g_autofree char *name = g_strndup(token.text, token.length);
            const FpvRoutine *routine = fpv_module_routine(linker->module, name);
            if (routine)
                fpv_linker_function_address(linker, routine);
        }
        may_take_address |= strncmp(token.text, "mov.", strlen("mov.")) == 0;
    }
    g_clear_error(&lexer.error);
}

static void decode_reached(FpvLinker *linker)
{
    g_autoptr(GPtrArray) indirect_calls = g_ptr_array_new();
    bool has_looked_around = !linker->options.variable_addresses;
    for (unsigned i = 0; i < linker->bodies->len && !linker->lexer.error; i++) {
        FpvBody *body = linker->bodies->pdata[i];
        fpv_decode_body(linker, body);
        fpv_linker_read_initialisers(linker);
        FPV_EACH(FpvPtxCall, call, body->calls) {
            if (call->routine)
                g_ptr_array_add(call->callees, reach(linker, call->routine, call->place));
            else if (!call->given)
                g_ptr_array_add(indirect_calls, call);
        }
        if (indirect_calls->len && !has_looked_around) {
            has_looked_around = true;
            point_to_all(linker);
        }
        for (unsigned k = 0; k < indirect_calls->len && i + 1 == linker->bodies->len; k++)
            reach_pointed_to(linker, indirect_calls->pdata[k]);
    }
}

typedef struct {
    GPtrArray *open, *ordered;
    unsigned visits;
} CallSearch;

/* Tarjan's search for strongly connected components, which come out callees first. */
static void order_from(FpvLinker *linker, CallSearch *search, FpvBody *body, int depth)
{
    body->visit = body->lowest_visit = ++search->visits;
    g_ptr_array_add(search->open, body);
    if (depth > CALL_DEPTH_LIMIT)
        fpv_lex_fail(&linker->lexer, FPV_ERROR_INPUT, "calls nest deeper than the limit of %d",
                     CALL_DEPTH_LIMIT);
    for (unsigned i = 0; i < body->calls->len && !linker->lexer.error; i++) {
        const GPtrArray *callees = ((FpvPtxCall *)body->calls->pdata[i])->callees;
        FPV_EACH(FpvBody, callee, callees) {
            if (!callee->visit)
                order_from(linker, search, callee, depth + 1);
            if (callee->is_ordered)
                continue;
            body->is_recursive = true;
            body->lowest_visit = MIN(body->lowest_visit, callee->lowest_visit);
        }
    }
    while (body->lowest_visit == body->visit && !body->is_ordered) { /* it is a component's root */
        FpvBody *member = g_ptr_array_steal_index(search->open, search->open->len - 1);
        member->is_ordered = true;
        member->component = body->visit;
        member->index = search->ordered->len;
        g_ptr_array_add(search->ordered, member);
    }
}

static void link_from(FpvLinker *linker, const FpvRoutine *kernel)
{
    if (kernel->refused.length) {
        linker->lexer = kernel->body;
        fpv_lex_fail(&linker->lexer, FPV_ERROR_UNSUPPORTED, "%.200s is declared %.*s, which is not supported",
                     kernel->name, FPV_TOKEN_FORMAT(kernel->refused));
        return;
    }
    FpvBody *root = reach(linker, kernel, (FpvPlace){ 0 });
    decode_reached(linker);
    if (linker->lexer.error)
        return;
    linker->lexer = kernel->body;
    g_autoptr(GPtrArray) open = g_ptr_array_new(), ordered = g_ptr_array_new();
    order_from(linker, &(CallSearch){ open, ordered, 0 }, root, 0);
    if (!linker->lexer.error)
        fpv_lower_bodies(linker, ordered);
}

FpvProgram *fpv_module_link(const FpvModule *module, const char *entry, const FpvLinkOptions *options,
                            GError **error)
{
    const FpvEntry *found = fpv_module_find_entry(module, entry);
    if (!found)
        return fpv_fail_null(error, FPV_ERROR_INPUT, "%s has no kernel named %s", module->file_name, entry);
    const FpvRoutine *kernel = g_hash_table_lookup(module->routines, entry);
    g_auto(FpvLinker) linker = new_linker(module, found);
    if (options)
        linker.options = *options;
    linker.program->target = module->target;
    linker.program->is_reference = linker.options.is_reference;
    linker.program->clusters = kernel->clusters;
    linker.program->max_threads = kernel->max_threads;
    memcpy(linker.program->required_threads, kernel->required_threads, sizeof kernel->required_threads);
    link_from(&linker, kernel);
    if (linker.lexer.error) {
        g_propagate_error(error, linker.lexer.error);
        return NULL;
    }
    return g_steal_pointer(&linker.program);
}

GBytes *fpv_module_initial_bytes(const FpvModule *module, const char *variable, const FpvLinkOptions *options,
                                 GError **error)
{
    g_autoptr(GArray) parameters = fpv_parameters_new();
    g_auto(FpvLinker) linker = new_linker(module, &(FpvEntry){ (char *)variable, .parameters = parameters });
    linker.options = *options;
    fpv_linker_module_variable(&linker, variable);
    fpv_linker_read_initialisers(&linker);
    if (linker.lexer.error) {
        g_propagate_error(error, linker.lexer.error);
        return NULL;
    }
    const GArray *variables = linker.program->variables;
    GBytes *initial = variables->len ? g_array_index(variables, FpvVariable, 0).initial : NULL;
    return initial ? g_bytes_ref(initial) : g_bytes_new(NULL, 0);
}
