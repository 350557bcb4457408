#include "command/help.h"

enum { OPTION_COLUMN = 28 };

static const char specs[] =
    "SPEC:\n"
    "  in:a.npy[:bf16]           A buffer from .npy, text, CSV or raw binary, rounded to the type if given.\n"
    "  in:all.npz:x[:bf16]       The same, from the array x of an .npz file.\n"
    "  inout:u.npy               The same, and the kernel writes to it.\n"
    "  in:rand:f32:64x64[:DIST]  A generated buffer: uniform(a,b), normal(m,s), positive, wide, ones, ...\n"
    "  out:f32:40x40             A buffer that starts as zeros, and must all be written.\n"
    "  i32:48  f32:0.1  null     A scalar: @TYPES@.\n"
    "  '{i32:40,in:a.npy}'       A struct by value, laid out as C would.\n"
    "  use:NAME[+ELEMENTS]       A buffer named earlier, at an offset.\n"
    "  'tex(in:a.npy,linear)'    A texture object. Also: wrap, mirror, border, normalised, as-float, fetch,\n"
    "                            pitched, layered, channels=N, type=, shape=, handle=N.\n"
    "  'surf(out:f32:64x64)'     A surface object.\n"
    "  'map(in:a.npy,box=8x32)'  A tensor map, or with & before it a pointer to one. Also: swizzle=128,\n"
    "                            shape=, strides=, steps=, type=tf32, fill=nan.\n";

const FpvHelpPage fpv_help_pages[FPV_COMMAND_COUNT] = {
    [FPV_COMMAND_PROGRAM] = { "program FILE... [OPTION...] -- ARGUMENT...",
                              "Build a whole program, run it, and measure every launch", NULL,
                              "  fpverify program main.cu\n"
                              "  fpverify program main.cpp solver.cu -I include --max-ulp 64 -- "
                              "input.txt\n" },
    [FPV_COMMAND_BUILD] = { "build [OPTION...] -- COMMAND...",
                            "Run make, cmake or the like, so that exec can check what it builds", NULL,
                            "  fpverify build -- make\n"
                            "  fpverify build -- cmake -B checked && fpverify build -- cmake --build "
                            "checked\n" },
    [FPV_COMMAND_EXEC] = { "exec [OPTION...] -- PROGRAM ARGUMENT...",
                           "Run what build made, and measure every launch", NULL,
                           "  fpverify exec -- ./app input.txt\n"
                           "  fpverify exec --kernel 'solve*' --fmad both -- ./app\n" },
    [FPV_COMMAND_MATMUL] = { "matmul", "Measure a matrix product against the exact one", NULL,
                             "  fpverify matmul --size 1200 --variant tiled\n"
                             "  fpverify matmul --arith all --input cancelling\n"
                             "  fpverify matmul --a a.npy --b b.npy --result cublas.npy\n" },
    [FPV_COMMAND_STENCIL] = { "stencil", "Measure a finite-difference stencil, step by step", NULL,
                              "  fpverify stencil --fmad=off\n"
                              "  fpverify stencil --points 9 --steps 100 --plot growth.svg\n" },
    [FPV_COMMAND_ZERO] = { "zero", "Measure a*b - c*d near zero, and count its wrong signs", NULL,
                           "  fpverify zero\n"
                           "  fpverify zero --arith compensated --epsilon 1e-7\n" },
    [FPV_COMMAND_RUN] = { "run FILE.cu|FILE.ptx --grid X --block X --arg SPEC...",
                          "Measure your own kernel, with no hand-written reference", specs,
                          "  fpverify run saxpy.cu --grid 4 --block 256 --arg i32:1024 --arg f32:0.1 \\\n"
                          "      --arg x=in:rand:f32:1024 --arg y=inout:y.npy --max-ulp 1\n"
                          "  fpverify run heat.cu --kernel 'step<float>' --grid 4,4 --block 16,16 \\\n"
                          "      --arg u=inout:u.npy --arg v=out:f32:64x64 --steps 50 --swap u,v\n" },
    [FPV_COMMAND_LIST] = { "list FILE.cu|FILE.ptx",
                           "Show a file's kernels, their parameters, and a command to run each", NULL,
                           "  fpverify list kernels.cu -I include -DTILE=32\n"
                           "  fpverify list kernels.cu --kernel 'reduce<float,256>'\n" },
    [FPV_COMMAND_EXPLAIN] = { "explain program|exec|matmul|stencil|zero|FILE.cu",
                              "Say why a result is wrong, and on which line", NULL,
                              "  fpverify explain program main.cu -- input.txt\n"
                              "  fpverify explain variance.cu --args variance.args --lines\n"
                              "  fpverify explain stencil --build debug,fmad-on\n" },
    [FPV_COMMAND_COMPARE] = { "compare RESULT REFERENCE", "Measure an array made elsewhere against another",
                              "Arrays are .npy, FILE.npz:NAME, text, CSV or raw binary, and may end in "
                              ":TYPE.\n"
                              "REFERENCE may be an exact_K.npy from --save.\n",
                              "  fpverify compare torch_f32.npy torch_f64.npy --max-ulp 4\n"
                              "  fpverify compare out.bin saved/exact_2.npy --type f32 --shape 40x40\n" },
    [FPV_COMMAND_SWEEP] = { "sweep FUNCTION [FILE.cu]", "Measure a function of one argument over its inputs",
                            "FUNCTION is one of CUDA's, or a __device__ function in FILE.cu.\n",
                            "  fpverify sweep __expf --range -10,10 --plot expf.svg\n"
                            "  fpverify sweep gelu activations.cu --type f16\n" },
    [FPV_COMMAND_REGRESS] = { "regress SUITE",
                              "Run a suite of cases, and fail on any that got worse or changed its answer",
                              NULL,
                              "  fpverify regress nightly.suite --update\n"
                              "  fpverify regress nightly.suite --junit nightly.xml\n" },
    [FPV_COMMAND_REPORT] = { "report RESULT.json... -o FILE", "Draw stored results as a page, plot or table",
                             NULL,
                             "  fpverify report before.json after.json -o report.html\n"
                             "  fpverify report result.json --plots histogram -o figure.pdf\n"
                             "  fpverify report before.json after.json --plots steps-absolute --names "
                             "before,after \\\n"
                             "      --title 'Heat equation' --plot-size 3.4x2.6 --no-caption -o "
                             "figure.pdf\n" },
};

const char *fpv_help_expand(const char *text)
{
    g_autoptr(GString) expanded = g_string_new(text);
    g_string_replace(expanded, "@TYPES@", fpv_spec_type_names(), 0);
    g_string_replace(expanded, "@FLOATS@", fpv_type_names(FPV_LIST_NATIVE_FIRST, "|", "|"), 0);
    return g_intern_string(expanded->str);
}

static void append_option(GString *text, const FpvOption *option)
{
    const size_t start = text->len;
    g_string_append(text, "  ");
    if (option->letter)
        g_string_append_printf(text, "-%c, ", option->letter);
    g_string_append_printf(text, "--%s", option->name);
    if (option->value)
        g_string_append_printf(text, " %s", fpv_help_expand(option->value));
    const int room = OPTION_COLUMN - (int)(text->len - start);
    g_string_append_printf(text, "%s%*s%s\n", room < 2 ? "\n" : "", room < 2 ? OPTION_COLUMN : room, "",
                           option->help);
}

static void append_options(GString *text, FpvCommands commands)
{
    const char *heading = NULL;
    for (const FpvOption *option = fpv_options; option->name; option++) {
        heading = option->heading ? option->heading : heading;
        if (!(option->commands & commands))
            continue;
        if (heading)
            g_string_append_printf(text, "\n%s:\n", heading);
        heading = NULL;
        append_option(text, option);
    }
}

static char *program_help(void)
{
    GString *text = g_string_new("Usage: fpverify COMMAND [OPTION...]\n\n"
                                 "Measures how far a CUDA kernel's results are from the true ones, with or "
                                 "without a GPU.\n\nCommands:\n");
    for (FpvCommand command = 0; command < FPV_COMMAND_COUNT; command++)
        g_string_append_printf(text, "  %-9s %s\n", fpv_command_names[command],
                               fpv_help_pages[command].summary);
    g_string_append_printf(
        text,
        "\nExamples:\n  fpverify program main.cu -- input.txt\n  fpverify stencil --fmad=off\n%s%s\n"
        "'fpverify COMMAND --help' lists a command's options; --version shows the version.\n"
        "Exit status: 0 fine; 1 a limit passed, a regression or a finding; 2 bad usage or "
        "input;\n3 the compiler or device failed.\n",
        fpv_help_pages[FPV_COMMAND_RUN].examples, fpv_help_pages[FPV_COMMAND_EXPLAIN].examples);
    return g_string_free(text, false);
}

char *fpv_request_help(const FpvRequest *request)
{
    if (request->command == FPV_COMMAND_COUNT)
        return program_help();
    const FpvHelpPage *page = &fpv_help_pages[request->explain ? FPV_COMMAND_EXPLAIN : request->command];
    const char *details = fpv_help_pages[request->command].details;
    GString *text = g_string_new(NULL);
    g_string_printf(text, "Usage: fpverify %s%s\n\n%s.\n", page->usage,
                    strstr(page->usage, "OPTION") ? "" : " [OPTION...]", page->summary);
    append_options(text, fpv_request_commands(request));
    if (details)
        g_string_append_printf(text, "\n%s", fpv_help_expand(details));
    g_string_append_printf(text, "\nExamples:\n%s", page->examples);
    return g_string_free(text, false);
}
