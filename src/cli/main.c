/* The program: the public library, joined to a terminal; one case of a suite; or a tool of a build. */
#include "api/check.h"
#include "api/environment.h"
#include "cli/memory_guard.h"
#include "cli/meter.h"
#include "fpverify.h"
#include "host/build.h"
#include "suite/runner.h"

#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

static FpvTextStyle style_of(int stream)
{
    const char *no_colour = getenv("NO_COLOR");
    struct winsize size;
    return (FpvTextStyle){ isatty(stream) && !(no_colour && *no_colour) &&
                               g_strcmp0(getenv("TERM"), "dumb") != 0,
                           ioctl(stream, TIOCGWINSZ, &size) == 0 ? size.ws_col : 0 };
}

static FpvStatus print(const char *text, FpvStatus status, bool is_for_errors)
{
    if (status == FPV_BAD_INPUT || status == FPV_TOOL_FAILED) {
        fprintf(stderr, "fpverify: %s\n", text);
    } else if (is_for_errors) {
        fputs(text, stderr);
    } else if (fputs(text, stdout) == EOF || fflush(stdout) == EOF) {
        fprintf(stderr, "fpverify: cannot write to standard output: %s\n", strerror(errno));
        return FPV_BAD_INPUT;
    }
    return status;
}

/* By a descriptor, it is still this program once its file has been replaced, and under Valgrind. */
static void offer_own_file(FpvCheck *check)
{
    const int own_file = open("/proc/self/exe", O_PATH | O_CLOEXEC);
    g_autofree char *path = own_file >= 0 ? g_strdup_printf("/proc/self/fd/%d", own_file) : NULL;
    fpv_check_set_program(check, path);
}

static FpvStatus run_command(const char *const *words)
{
    FpvCheck *check = fpv_check_new_from_words(words);
    offer_own_file(check);
    meter_start();
    fpv_check_set_step_progress(check, meter_report, NULL);
    fpv_check_set_print(check, meter_print, NULL);
    check->style = style_of(STDOUT_FILENO);
    check->error_style = style_of(STDERR_FILENO);
    check->request->app.catches_signals = true;
    FpvStatus status = fpv_check_run(check);
    meter_stop();
    status = print(fpv_check_text(check), status, check->is_for_errors);
    fpv_check_free(check);
    return status;
}

static FpvStatus run_case(char **argv)
{
    g_auto(FpvCallerEnvironment) callers = fpv_environment_enter();
    return fpv_case_serve(argv) ? FPV_PASSED : FPV_TOOL_FAILED;
}

static int run_tool(char **argv)
{
    g_autoptr(GError) error = NULL;
    const int status = fpv_tool_serve(argv, &error);
    return error ? (int)print(error->message, FPV_TOOL_FAILED, true) : status;
}

int main(int argc, char **argv)
{
    if (fpv_is_tool_process(argc, argv))
        return run_tool(argv);
    memory_guard_start();
    const FpvStatus status = fpv_is_case_process(argc, argv)
                                 ? run_case(argv)
                                 : run_command((const char *const *)argv + (argc > 0));
    memory_guard_stop();
    return (int)status;
}
