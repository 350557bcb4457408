/* Constants that kernels read, and that neither the host nor the source ever gives a value. */
#include "app/state.h"

#include "ptx/declared.h"

static bool reads_more_blank(const FpvReached *reached)
{
    const FpvAllocation *allocation = reached->allocation;
    if (!allocation->blank || !reached->track ||
        fpv_spans_meet(reached->track->read, allocation->blank) == SIZE_MAX)
        return false;
    g_autoptr(GArray) read = fpv_spans_common(reached->track->read, allocation->blank);
    return !fpv_spans_cover(allocation->read_blank, read);
}

/* An optimised build also loads what a branch would have skipped, and an unoptimised one copies whole
 * structs, so both must read a byte. */
void fpv_note_constant_reads(FpvApp *app, const FpvAppLaunch *launch, bool has_run_exactly)
{
    FpvMirror *mirror = &app->mirrors[FPV_MIRROR_EXACT];
    FPV_EACH(const FpvReached, reached, launch->reached) {
        FpvAllocation *allocation = reached->allocation;
        if (!reads_more_blank(reached))
            continue;
        if (!has_run_exactly && (fpv_goes_to_heap(launch) || launch->kernel->why_no_exact))
            return;
        if (!has_run_exactly && !(has_run_exactly = fpv_mirror_run(mirror, app, launch, NULL))) {
            fpv_mirror_close(mirror, app);
            return;
        }
        const FpvTrack *exact =
            fpv_footprint_find(fpv_tracker_footprint(mirror->tracker), allocation->address);
        g_autoptr(GArray) needed = exact ? fpv_spans_common(exact->read, reached->track->read) : NULL;
        if (needed)
            fpv_spans_add(allocation->read_blank, needed);
    }
    if (mirror->reals && fpv_reals_has_stray_marks(mirror->reals))
        fpv_mirror_close(mirror, app);
}

static void report_if_blank(FpvApp *app, const FpvBinary *exact, const FpvModuleVariable *variable)
{
    const FpvAllocation *allocation = fpv_memory_near(
        app->memory, GPOINTER_TO_SIZE(g_hash_table_lookup(exact->variable_addresses, variable->name)));
    if (!allocation || !allocation->blank || allocation->is_computed ||
        fpv_spans_meet(allocation->read_blank, allocation->blank) == SIZE_MAX)
        return;
    g_autoptr(FpvDwarf) dwarf = fpv_dwarf_read(exact->module);
    g_autoptr(FpvDeclared) declared =
        fpv_declared_new(exact->module, dwarf, variable->name, variable->size_bytes);
    char *const *lines = declared ? fpv_source_lines(app->summary, declared->place) : NULL;
    if (!lines || fpv_declared_has_value(declared, allocation->variable, (const char *const *)lines))
        return;
    const bool in_part = fpv_spans_bytes(allocation->blank) < allocation->size_bytes;
    g_autofree char *clause =
        in_part
            ? g_strdup_printf(
                  "%s is read at byte %zu, where it was never set; cudaMemcpyToSymbol takes a size in bytes",
                  allocation->variable, fpv_spans_meet(allocation->read_blank, allocation->blank))
            : g_strdup_printf("%s is read but was never set, so it holds zeros; set it with "
                              "cudaMemcpyToSymbol, or give it an initialiser",
                              allocation->variable);
    g_autofree char *text = fpv_placed_text(declared->place, clause);
    fpv_add_remark(app->summary->result->warnings, text);
    fpv_strings_add(app->summary->result->unset_symbols, "%s", allocation->variable);
}

void fpv_report_blank_constants(FpvApp *app)
{
    FPV_EACH(const FpvAppImage, image, app->images) {
        const FpvBinary *exact = image->image ? fpv_image_compilation(image->image)->exact : NULL;
        for (unsigned i = 0; exact && i < fpv_module_variables(exact->module)->len; i++)
            report_if_blank(app, exact, fpv_module_variables(exact->module)->pdata[i]);
    }
}
