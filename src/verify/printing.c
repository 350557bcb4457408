/* What a kernel prints is shown once, from a run of its own. That comes before all others, since they stop at
 * a failed assert, and is the emulator's, since a GPU prints in no fixed order and to standard output. */
#include "emu/printf.h"
#include "plan/plan.h"
#include "tools/slots.h"
#include "verify/stages.h"

enum { MOST_TEXT_MIB = 1 };

static bool uses_what_printf_returns(const FpvProgram *program)
{
    g_autoptr(FpvAnalysis) analysis = fpv_analysis_new(program, NULL, NULL);
    FPV_EACH_PLAN(plan, analysis)
        if (fpv_is_printf(plan->instruction) && plan->destinations[0] && plan->destinations[0]->read_count)
            return true;
    return false;
}

/* If this run fails, those that follow say why. */
static void show_text(const FpvVerification *verification)
{
    const FpvBuildRun *run = verification->runs->pdata[0];
    FpvPrinter printer = { verification->options->print, verification->options->print_context,
                           .room_bytes = (size_t)MOST_TEXT_MIB << 20 };
    const FpvTool tool = fpv_printer_tool(&printer, FPV_SLOT_EXPERIMENT);
    FpvEmuOptions options = fpv_verification_emulation(verification);
    options.tools[0] = &tool;
    g_autoptr(GPtrArray) programs = fpv_run_programs(run, NULL);
    g_autoptr(FpvOutcome) outcome =
        programs
            ? fpv_emulate(run->recording, (const FpvProgram *const *)programs->pdata, &options, NULL, NULL)
            : NULL;
    if (printer.is_full)
        fpv_strings_add(verification->result->notes,
                        "Only the first %d MiB of what the kernel prints is shown.", MOST_TEXT_MIB);
}

bool fpv_show_printing(FpvVerification *verification, G_GNUC_UNUSED GError **error)
{
    if (!fpv_exact_programs_have(verification, fpv_is_printf))
        return true;
    if (verification->options->print)
        show_text(verification);
    FPV_EACH(const FpvProgram, program, verification->exact_programs)
        if (verification->gpu && uses_what_printf_returns(program))
            fpv_keep_off_gpu(verification, "the kernel uses what printf returns, and a GPU's is silenced");
    return true;
}
