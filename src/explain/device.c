/* A GPU's outputs against the emulator's, where the emulator claims to know them. */
#include "explain/rules.h"

#include "array/file.h"
#include "base/file.h"
#include "base/ledger.h"

#include <errno.h>

static bool is_atomic(const FpvInstruction *instruction)
{
    return instruction->opcode == FPV_OP_ATOM;
}

/* Even integer atomics give results that depend on order, through what they return. */
static bool depends_on_order(const FpvInquiry *inquiry, const FpvSubject *subject)
{
    g_autoptr(GArray) atomics = fpv_code_places(subject->programs, is_atomic);
    FpvRunConfig config = subject->config;
    static const FpvSchedule others[] = { FPV_SCHEDULE_BACKWARD, FPV_SCHEDULE_SHUFFLED };
    for (size_t i = 0; atomics->len && i < G_N_ELEMENTS(others); i++) {
        config.schedule = others[i];
        g_autoptr(FpvOutcome) outcome = fpv_run_on_bits(&config, NULL, NULL);
        if (!outcome || !fpv_same_outputs(&inquiry->criterion, outcome, subject->emulated))
            return true;
    }
    return false;
}

static const char *listed(const char *path)
{
    fpv_ledger_add_output(path, "the reproducer");
    return path;
}

static bool save_bytes(GBytes *bytes, const char *folder, const char *name, const char *suffix,
                       GError **error)
{
    g_autofree char *path = g_strconcat(folder, "/", name, suffix, NULL);
    return fpv_file_replace(listed(path), g_bytes_get_data(bytes, NULL), (gssize)g_bytes_get_size(bytes),
                            error);
}

static bool save_emulated(const FpvSubject *subject, const GArray *outputs, const char *folder,
                          GError **error)
{
    const FpvJob *job = subject->run->job;
    FPV_EACH_IN(unsigned, buffer, outputs) {
        g_autofree char *path = g_strdup_printf("%s/%s.emulated_%s.npy", folder, subject->run->name,
                                                fpv_job_buffer(job, *buffer)->name);
        if (!fpv_array_save(fpv_outcome_buffer(subject->emulated, *buffer), listed(path), error))
            return false;
    }
    return true;
}

static bool save_description(const FpvInquiry *inquiry, const FpvSubject *subject, const char *folder,
                             GError **error)
{
    const FpvResult *result = inquiry->result;
    const char *name = subject->run->name;
    g_autofree char *path = g_strconcat(folder, "/", name, ".txt", NULL);
    g_autofree char *text = g_strdup_printf(
        "%s gave other bits than the emulator for %s.\n\n"
        "command   %s\nnvcc      %s\nflags     %s\n\n"
        "input_K.npy holds the inputs, %s_K.npy the GPU's outputs, %s.emulated_K.npy the "
        "emulator's,\nand exact_K.npy the exact ones. %s.cubin is what the GPU ran, and %s.ptx "
        "what it was made from.\n",
        result->device_name, result->title, result->command ? result->command : "not known",
        result->nvcc_version, subject->run->binary->flags, name, name, name, name);
    return fpv_file_replace(listed(path), text, -1, error);
}

static bool save_reproducer(const FpvInquiry *inquiry, const FpvSubject *subject, const char *folder,
                            GError **error)
{
    const FpvVerification *verification = inquiry->verification;
    const FpvBinary *binary = subject->run->binary;
    const char *name = subject->run->name;
    if (g_mkdir_with_parents(folder, 0777) != 0)
        return fpv_fail(error, FPV_ERROR_INPUT, "cannot make %s: %s", folder, g_strerror(errno));
    g_autoptr(GBytes) source = fpv_source_read(&verification->task.source, error);
    return source &&
           save_bytes(source, folder, "source",
                      fpv_source_is_ptx(&verification->task.source) ? ".ptx" : ".cu", error) &&
           save_bytes(binary->ptx, folder, name, ".ptx", error) &&
           save_bytes(binary->cubin, folder, name, ".cubin", error) &&
           fpv_verification_save(verification, folder, error) &&
           save_emulated(subject, verification->outputs, folder, error) &&
           save_description(inquiry, subject, folder, error);
}

void fpv_check_device(FpvInquiry *inquiry, const FpvSubject *subject, const char *folder)
{
    const FpvCriterion *criterion = &inquiry->criterion;
    if (!subject->emulated || criterion->has_faults)
        return;
    g_autoptr(GArray) differing =
        fpv_differing_elements(criterion, subject->run->outcome, subject->emulated, SIZE_MAX);
    if (differing->len == 0)
        return;
    if (subject->emulated->doubts->len > 0 || depends_on_order(inquiry, subject)) {
        fpv_strings_add(inquiry->result->notes,
                        "The causes for %s were looked for in the emulator, which cannot know the GPU's bits "
                        "for this kernel.",
                        subject->run->name);
        return;
    }
    const FpvElement *first = &g_array_index(differing, FpvElement, 0);
    FpvFinding *finding = fpv_result_add_finding(inquiry->result, FPV_CAUSE_DEVICE_MISMATCH);
    finding->build = g_strdup(subject->run->name);
    finding->message =
        g_strdup("The GPU's output differs from a bit-exact emulation of a kernel with no race. "
                 "That points to the compiler, the device or fpverify itself.");
    finding->has_affected = true;
    finding->affected = differing->len;
    finding->instance.text = g_strdup_printf("element %zu of %s", first->index,
                                             fpv_job_buffer(criterion->job, first->buffer)->name);
    fpv_finding_add_value(finding, "GPU", fpv_element_value(subject->run->outcome, first));
    fpv_finding_add_value(finding, "emulator", fpv_element_value(subject->emulated, first));
    g_autoptr(GError) error = NULL;
    finding->remedy = save_reproducer(inquiry, subject, folder, &error)
                          ? g_strdup_printf("Try another GPU and another nvcc, and report it with the "
                                            "reproducer in %s.",
                                            folder)
                          : g_strdup_printf("Try another GPU and another nvcc. No reproducer was saved: %s.",
                                            error->message);
}
