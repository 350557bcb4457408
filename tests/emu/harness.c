#include "tests/emu/harness.h"

#include "command/spec.h"

static char *path_of(const char *file)
{
    g_autofree char *relative = g_build_filename("tests", "emu", file, NULL);
    return fpv_test_source_path(relative);
}

Trial *trial_new(const char *file, const char *build, const char *launch)
{
    g_autoptr(GError) error = NULL;
    g_auto(GStrv) words = g_strsplit(launch, " ", -1);
    unsigned grid[3], block[3];
    ck_assert(fpv_dimensions_parse(grid, "grid", words[1], NULL) &&
              fpv_dimensions_parse(block, "block", words[2], NULL));
    Trial *trial = g_new0(Trial, 1);
    trial->job = fpv_job_new();
    fpv_job_add_launch(trial->job, words[0], grid, block, 0);
    for (char **word = words + 3; *word && !error; word++) {
        g_autoptr(FpvSpec) spec = fpv_spec_parse_argument(*word, NULL, &error);
        if (spec)
            fpv_job_pass_spec(trial->job, spec, 1, 0, &error);
    }
    fpv_assert_ok(error);

    g_autofree char *path = path_of(file);
    g_autoptr(GPtrArray) builds = fpv_build_array_new();
    ck_assert(fpv_build_parse_list(builds, build, NULL));
    trial->compilation =
        fpv_compile(&(FpvSource){ .path = path }, (const char *[]){ words[0] }, 1, builds, false, &error);
    fpv_assert_ok(error);
    trial->program = fpv_binary_program(trial->compilation->binaries->pdata[0], 0, &error);
    fpv_assert_ok(error);
    return trial;
}

static void forget_run(Trial *trial)
{
    g_clear_pointer(&trial->checker, fpv_checker_free);
    g_clear_pointer(&trial->outcome, fpv_outcome_free);
    g_clear_error(&trial->error);
}

void trial_free(Trial *trial)
{
    forget_run(trial);
    fpv_program_free(trial->program);
    fpv_compilation_free(trial->compilation);
    fpv_job_free(trial->job);
    g_free(trial);
}

void trial_run(Trial *trial, FpvEmuOptions options, bool checked)
{
    forget_run(trial);
    trial->checker = checked ? fpv_checker_new() : NULL;
    options.tools[0] = fpv_checker_tool(trial->checker);
    g_autoptr(FpvRecording) recording = fpv_job_record(trial->job);
    trial->outcome =
        fpv_emulate(recording, (const FpvProgram *[]){ trial->program }, &options, NULL, &trial->error);
}

const FpvArray *trial_result(const Trial *trial)
{
    fpv_assert_ok(trial->error);
    return fpv_outcome_buffer(trial->outcome, trial->job->buffers->len - 1);
}

int labelled_line(const char *file, const char *label)
{
    g_autofree char *path = path_of(file), *text = NULL, *comment = g_strconcat("// ", label, NULL);
    ck_assert(g_file_get_contents(path, &text, NULL, NULL));
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    for (int index = 0; lines[index]; index++) {
        if (g_str_has_suffix(lines[index], comment))
            return index + 1;
    }
    ck_abort_msg("%s has no line labelled %s", file, label);
    return 0;
}
