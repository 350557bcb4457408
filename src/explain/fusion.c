#include "explain/fusion.h"

#include "optimise/optimise.h"
#include "ptxas/contraction.h"

static bool is_multiply_add(const FpvInstruction *instruction)
{
    return instruction->opcode == FPV_OP_FMA;
}

static GPtrArray *program_array_new(void)
{
    return g_ptr_array_new_with_free_func((GDestroyNotify)fpv_program_free);
}

static bool add_programs(GPtrArray *programs, const FpvBinary *binary, size_t first_kernel, unsigned count,
                         GError **error)
{
    for (unsigned launch = 0; launch < count; launch++) {
        FpvProgram *program = fpv_binary_program_unoptimised(binary, first_kernel + launch, error);
        if (!program)
            return false;
        g_ptr_array_add(programs, program);
    }
    return true;
}

static char **flags_without_fusion(const FpvBuild *build)
{
    g_autoptr(GStrvBuilder) flags = g_strv_builder_new();
    for (char **flag = build->flags; *flag; flag++) {
        if (g_str_equal(*flag, "--fmad") || g_str_equal(*flag, "-fmad"))
            flag += flag[1] != NULL;
        else if (!g_str_has_prefix(*flag, "--fmad=") && !g_str_has_prefix(*flag, "-fmad="))
            g_strv_builder_add(flags, *flag);
    }
    g_strv_builder_add(flags, "--fmad=false");
    return g_strv_builder_end(flags);
}

/* The same build with --fmad=false, which is compiled unless it was asked for too. */
static bool add_baseline(GPtrArray *programs, const FpvSubject *subject, GError **error)
{
    const FpvVerification *verification = subject->config.verification;
    const FpvBuildRun *run = subject->run;
    const unsigned count = run->job->launches->len;
    g_auto(GStrv) flags = flags_without_fusion(run->binary->build);
    FPV_EACH(const FpvBinary, binary, verification->compilation->binaries)
        if (g_strv_equal((const char *const *)binary->build->flags, (const char *const *)flags))
            return add_programs(programs, binary, run->first_kernel, count, error);

    g_autoptr(GPtrArray) builds = g_ptr_array_new(), kernels = g_ptr_array_new();
    FpvBuild build = { (char *)"unfused", flags };
    g_ptr_array_add(builds, &build);
    FPV_EACH(const FpvLaunch, launch, run->job->launches)
        g_ptr_array_add(kernels, launch->kernel);
    g_autoptr(FpvCompilation) compilation = fpv_compile(
        &verification->task.source, (const char *const *)kernels->pdata, count, builds, false, error);
    return compilation && add_programs(programs, compilation->binaries->pdata[0], 0, count, error);
}

/* Under -G nothing is fused, so each multiply-add is one that the source asks for. */
static bool may_be_fused(const FpvSubject *subject)
{
    const FpvBuild *build = subject->run->binary->build;
    g_autoptr(GArray) places = fpv_code_places(subject->programs, is_multiply_add);
    return places->len > 0 && !g_strv_contains((const char *const *)build->flags, "--fmad=false") &&
           !(fpv_build_is_debug(build) && g_strv_length(build->flags) == 1);
}

FpvFusion *fpv_fusion_new(const FpvSubject *subject, GError **error)
{
    const FpvBuildRun *run = subject->run;
    g_autoptr(GPtrArray) programs = program_array_new(), baseline = program_array_new();
    if (may_be_fused(subject) &&
        (!add_programs(programs, run->binary, run->first_kernel, run->job->launches->len, error) ||
         !add_baseline(baseline, subject, error)))
        return NULL;
    for (unsigned launch = 0; launch < programs->len; launch++)
        fpv_contraction_mark(programs->pdata[launch], baseline->pdata[launch]);
    FpvFusion *fusion = g_new(FpvFusion, 1);
    *fusion =
        (FpvFusion){ subject->config, g_ptr_array_ref(programs), fpv_code_places(programs, fpv_is_fused) };
    return fusion;
}

void fpv_fusion_free(FpvFusion *fusion)
{
    g_ptr_array_unref(fusion->programs);
    g_array_unref(fusion->places);
    g_free(fusion);
}

FpvOutcome *fpv_fusion_run_on(const FpvFusion *fusion, FpvRunConfig config, const GArray *places,
                              const FpvTool *tool)
{
    g_autoptr(GPtrArray) programs = program_array_new();
    FPV_EACH(const FpvProgram, marked, fusion->programs) {
        FpvProgram *program = fpv_program_copy(marked);
        if (places)
            fpv_contraction_undo(program, (const void *)places->data, places->len);
        fpv_program_optimise(program);
        g_ptr_array_add(programs, program);
    }
    config.programs = programs;
    return fpv_run_on_bits(&config, tool, NULL);
}

FpvOutcome *fpv_fusion_run(const FpvFusion *fusion, const GArray *places, bool fuses_them)
{
    g_autoptr(GArray) unfused = g_array_new(false, false, sizeof(FpvPlace));
    FPV_EACH_IN(FpvPlace, place, fusion->places)
        if ((fpv_places_find(places, *place) >= 0) != fuses_them)
            g_array_append_val(unfused, *place);
    return fpv_fusion_run_on(fusion, fusion->config, unfused, NULL);
}

FpvPins fpv_fusion_pins(const FpvFusion *fusion, FpvPlace place)
{
    FPV_EACH_IN_CODE(instruction, fusion->programs) {
        if (!fpv_is_fused(instruction) || !fpv_same_place(instruction->place, place) ||
            instruction->type == FPV_F32)
            continue;
        return instruction->type == FPV_F64              ? (FpvPins){ "__fma_rn", "__dmul_rn" }
               : instruction->modifiers & FPV_MOD_PACKED ? (FpvPins){ "__hfma2", "__hmul2_rn" }
                                                         : (FpvPins){ "__hfma", "__hmul_rn" };
    }
    return (FpvPins){ "__fmaf_rn", "__fmul_rn" };
}
