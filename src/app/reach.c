/* Which allocations a launch can come to, and by what names. */
#include "app/state.h"

#include "emu/access.h"

enum { WORD_BYTES = sizeof(uint64_t), MOST_WAYS = 64, MOST_NAME_BYTES = 96, FEW_ALLOCATIONS = 16 };

static FpvWay way_by(const FpvLeaf *leaf, char *name)
{
    const FpvWay way = { g_intern_string(name), leaf ? leaf->target : NULL, leaf && leaf->points_to_const,
                         0 };
    g_free(name);
    return way;
}

static void describe_parameter(FpvAppKernel *kernel, unsigned index)
{
    const FpvParameter *parameter =
        &g_array_index(kernel->programs[FPV_MIRROR_BUILD]->parameters, FpvParameter, index);
    const FpvDeclaredParameter *declared = &g_array_index(kernel->declared, FpvDeclaredParameter, index);
    g_autofree char *name = declared->name ? g_strdup(declared->name) : g_strdup_printf("%u", index);
    uint8_t *kinds = kernel->kinds->data + parameter->offset_bytes;
    if (declared->layout)
        memcpy(kinds, declared->layout->kinds->data, parameter->size_bytes);
    else
        memset(kinds,
               parameter->is_aggregate || parameter->is_untyped || parameter->type == FPV_U64
                   ? FPV_BYTE_AMBIGUOUS
                   : parameter->type,
               parameter->size_bytes);
    g_byte_array_set_size(fpv_launch_add_argument(kernel->launch, name)->bytes, (guint)parameter->size_bytes);
    for (size_t word = fpv_align_up(parameter->offset_bytes, WORD_BYTES);
         word + WORD_BYTES <= parameter->offset_bytes + parameter->size_bytes; word += WORD_BYTES) {
        const size_t offset = word - parameter->offset_bytes;
        const FpvLeaf *leaf = fpv_layout_leaf(declared->layout, (int64_t)offset);
        g_array_index(kernel->word_ways, FpvWay, word / WORD_BYTES) =
            way_by(leaf, leaf     ? g_strconcat(name, leaf->path, NULL)
                         : offset ? g_strdup_printf("%s+%zu", name, offset)
                                  : g_strdup(name));
    }
}

void fpv_describe_parameters(FpvAppKernel *kernel)
{
    const FpvProgram *program = kernel->programs[FPV_MIRROR_BUILD];
    kernel->word_ways = g_array_set_size(g_array_new(false, true, sizeof(FpvWay)),
                                         (guint)(program->parameter_bytes / WORD_BYTES));
    kernel->kinds = g_byte_array_set_size(g_byte_array_sized_new(1), (guint)program->parameter_bytes);
    memset(kernel->kinds->data, FPV_BYTE_PADDING, kernel->kinds->len);
    kernel->launch = fpv_launch_new(program->entry, (unsigned[3]){ 0 }, (unsigned[3]){ 0 }, 0);
    for (unsigned index = 0; index < program->parameters->len; index++)
        describe_parameter(kernel, index);
}

int fpv_find_reached(const FpvAppLaunch *launch, const FpvAllocation *allocation)
{
    for (unsigned i = 0; i < launch->reached->len; i++)
        if (((const FpvReached *)launch->reached->pdata[i])->allocation == allocation)
            return (int)i;
    return -1;
}

typedef struct {
    FpvAppLaunch *launch;
    const FpvApp *app;
    GHashTable *known; /* by allocation: FpvReached. NULL while they are few. */
} Search;

static FpvReached *reach(Search *search, FpvAllocation *allocation)
{
    GPtrArray *list = search->launch->reached;
    const int index = search->known ? -1 : fpv_find_reached(search->launch, allocation);
    FpvReached *reached = search->known ? g_hash_table_lookup(search->known, allocation)
                          : index < 0   ? NULL
                                        : list->pdata[index];
    if (reached)
        return reached;
    reached = g_new(FpvReached, 1);
    *reached = (FpvReached){ allocation, g_array_new(false, false, sizeof(FpvWay)),
                             .type = fpv_word_type(allocation),
                             .size_bytes = allocation->bytes ? allocation->size_bytes : 0 };
    g_ptr_array_add(list, reached);
    if (list->len >= FEW_ALLOCATIONS && !search->known)
        search->known = g_hash_table_new(NULL, NULL);
    for (unsigned i = search->known ? g_hash_table_size(search->known) : list->len; i < list->len; i++)
        g_hash_table_insert(search->known, ((FpvReached *)list->pdata[i])->allocation, list->pdata[i]);
    return reached;
}

/* Many pointers of one name, as from a table, are one way, which starts at the lowest. */
static void add_way(FpvReached *reached, FpvWay way)
{
    unsigned place = 0;
    FPV_EACH_IN(FpvWay, known, reached->ways) {
        if (known->name == way.name && known->offset_bytes <= way.offset_bytes)
            return;
        place += known->offset_bytes <= way.offset_bytes;
    }
    if (reached->ways->len < MOST_WAYS)
        g_array_insert_val(reached->ways, place, way);
}

/* Its objects are of many types, which no pointer's layout tells. */
static void reach_heap(Search *search)
{
    FpvAllocation *heap = search->app->memory->heap;
    add_way(reach(search, heap), (FpvWay){ .name = heap->name });
    search->launch->why_not_on_gpu = "the heap is kept in the emulator";
}

static void follow(Search *search, uint64_t word, FpvWay way, bool is_in_memory)
{
    FpvAppLaunch *launch = search->launch;
    FpvAllocation *allocation = fpv_memory_for_kernel(search->app->memory, word);
    FpvAppView *view = allocation ? NULL : fpv_memory_view(search->app->memory, word);
    if (!allocation && !view)
        return;
    if (allocation && allocation == search->app->memory->heap) {
        launch->is_given_heap = true;
        reach_heap(search);
        return;
    }
    if (is_in_memory && (view || allocation->variable))
        launch->why_not_on_gpu =
            "memory holds the handle of a texture or the address of a variable, and a GPU has its own";
    if (view && !g_ptr_array_find(launch->views, view, NULL))
        g_ptr_array_add(launch->views, view);
    FpvReached *reached = reach(search, view ? view->allocation : allocation);
    way.offset_bytes = view ? (int64_t)view->view.start.offset_bytes : (int64_t)(word - allocation->address);
    if (view) {
        way.is_const = view->view.kind != FPV_VIEW_SURFACE;
        reached->type = view->view.texture.type;
    }
    add_way(reached, way);
}

/* The last way that starts at or before an offset, or else the first. */
static FpvWay way_to(const FpvReached *reached, size_t offset)
{
    FpvWay found = g_array_index(reached->ways, FpvWay, 0);
    FPV_EACH_IN(const FpvWay, way, reached->ways)
        if (way->offset_bytes <= (int64_t)offset && way->offset_bytes > found.offset_bytes)
            found = *way;
    return found;
}

static const char *base_name(const FpvLayout *layout)
{
    return layout->name + (g_str_has_prefix(layout->name, "const ") ? strlen("const ") : 0);
}

/* All the nodes of a list or a tree have the name of its root. */
static char *name_within(const FpvAllocation *allocation, FpvWay outer, const FpvLeaf *leaf)
{
    const char *path = leaf ? leaf->path : "";
    if ((leaf && leaf->target && strcmp(base_name(leaf->target), base_name(outer.layout)) == 0) ||
        strlen(outer.name) + strlen(path) > MOST_NAME_BYTES)
        return g_strdup(outer.name);
    if (allocation->variable && outer.layout && outer.layout->kinds->len == allocation->size_bytes)
        return g_strconcat(outer.name, path, NULL);
    return *path == '.' ? g_strconcat(outer.name, "->", path + 1, NULL)
                        : g_strconcat(outer.name, "[]", path, NULL);
}

static void follow_contents(Search *search, const FpvReached *reached)
{
    const FpvAllocation *allocation = reached->allocation;
    for (unsigned i = 0; allocation->bytes && i < allocation->words->len; i++) {
        const FpvSpan span = *fpv_span_at(allocation->words, i);
        for (size_t at = span.start; at < span.end; at += WORD_BYTES) {
            const uint64_t word = fpv_read_bytes(allocation->bytes + at, WORD_BYTES);
            if (!fpv_memory_for_kernel(search->app->memory, word) &&
                !fpv_memory_view(search->app->memory, word))
                continue;
            const FpvWay outer = way_to(reached, at);
            const FpvLeaf *leaf = fpv_layout_leaf(outer.layout, (int64_t)at - outer.offset_bytes);
            follow(search, word, way_by(leaf, name_within(allocation, outer, leaf)), true);
        }
    }
}

bool fpv_holds_word(const uint8_t *bytes, size_t size_bytes, bool (*is_sought)(uint64_t word))
{
    for (size_t at = 0; bytes && at + WORD_BYTES <= size_bytes; at += WORD_BYTES)
        if (is_sought(fpv_read_bytes(bytes + at, WORD_BYTES)))
            return true;
    return false;
}

static bool is_given_function(const FpvAppLaunch *launch)
{
    FPV_EACH(const FpvReached, reached, launch->reached)
        if (fpv_holds_word(reached->allocation->bytes, reached->allocation->size_bytes,
                           fpv_is_function_address))
            return true;
    return fpv_holds_word(launch->parameters, launch->kernel->kinds->len, fpv_is_function_address);
}

static void free_reached(void *element)
{
    FpvReached *reached = element;
    g_array_unref(reached->ways);
    g_clear_pointer(&reached->portions, g_array_unref);
    g_clear_pointer(&reached->unjudged, g_array_unref);
    g_bytes_unref(reached->allotments);
    g_free(reached);
}

/* Ends the search. */
static void follow_all(Search *search, FpvApp *app, unsigned first)
{
    for (unsigned i = first; i < search->launch->reached->len; i++) {
        FpvReached *reached = search->launch->reached->pdata[i];
        fpv_refresh_mapped(app, reached->allocation);
        follow_contents(search, reached);
        if (reached->allocation->bytes || !reached->allocation->name)
            reached->allocation->name = g_array_index(reached->ways, FpvWay, 0).name;
    }
    g_clear_pointer(&search->known, g_hash_table_unref);
}

bool fpv_widen_reach(FpvAppLaunch *launch, FpvApp *app, const GPtrArray *allocations)
{
    Search search = { launch, app, NULL };
    const unsigned known = launch->reached->len;
    FPV_EACH(FpvAllocation, allocation, allocations)
        if (allocation == app->memory->heap && !launch->kernel->uses_heap)
            follow(&search, allocation->address, (FpvWay){ 0 }, false);
        else if (fpv_find_reached(launch, allocation) < 0)
            add_way(reach(&search, allocation),
                    (FpvWay){ .name = allocation->name ? allocation->name : g_intern_string("memory") });
    follow_all(&search, app, known);
    return launch->reached->len > known;
}

void fpv_find_reach(FpvAppLaunch *launch, FpvApp *app)
{
    const FpvAppKernel *kernel = launch->kernel;
    Search search = { launch, app, NULL };
    launch->reached = g_ptr_array_new_with_free_func(free_reached);
    launch->views = g_ptr_array_new();
    for (unsigned word = 0; word < kernel->word_ways->len; word++)
        if (g_array_index(kernel->word_ways, FpvWay, word).name)
            follow(&search, fpv_read_bytes(launch->parameters + (size_t)word * WORD_BYTES, WORD_BYTES),
                   g_array_index(kernel->word_ways, FpvWay, word), false);
    FPV_EACH_IN(const FpvVariableWay, variable, kernel->variables)
        add_way(reach(&search, variable->allocation), variable->way);
    follow_all(&search, app, 0);
    if (kernel->uses_heap)
        reach_heap(&search);
    if (!launch->why_not_on_gpu && kernel->calls_by_address && is_given_function(launch))
        launch->why_not_on_gpu = "it is given the address of a device function, and a GPU has its own";
    g_clear_pointer(&search.known, g_hash_table_unref);
}

void fpv_reach_clear(FpvAppLaunch *launch)
{
    g_clear_pointer(&launch->reached, g_ptr_array_unref);
    g_clear_pointer(&launch->views, g_ptr_array_unref);
    g_clear_pointer(&launch->footprint, g_array_unref);
    fpv_track_clear(&launch->heap_track);
}
