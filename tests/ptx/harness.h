/* Links and runs kernels named k, which take a buffer to read and a buffer to write. */
#pragma once

#include "job/job.h"
#include "ptx/module.h"
#include "tests/support/test.h"
#include "tools/memcheck/checker.h"

enum { THREADS = 64, WORDS_PER_THREAD = 32, WORDS = THREADS * WORDS_PER_THREAD };

#define PTX_HEADER ".version 8.0\n.target sm_90\n.address_size 64\n"

/* A module in which `declarations` precede a kernel around `body`. There %t is the thread's number, %in and
 * %out point at its words, and %r, %h, %rd and %p are registers. The body starts on line 5 if there are no
 * declarations. The caller frees it. */
char *kernel_text(const char *declarations, const char *body);

FpvProgram *try_link(const char *text, const FpvLinkOptions *options, GError **error);
FpvProgram *link_text(const char *text);
FpvProgram *link_kernel(const char *declarations, const char *body);
FpvProgram *optimised(const FpvProgram *program);

/* The words that one block leaves in `out`. Word i of `in` is input_word(i). `checker` may be NULL. */
FpvArray *try_run(const FpvProgram *program, FpvChecker *checker, uint64_t budget, GError **error);
/* Runs it as it is and optimised, and asserts that the two agree. */
FpvArray *run_both(const FpvProgram *program);
void assert_same_words(const FpvArray *a, const FpvArray *b, const char *context);

uint32_t input_word(unsigned index);
uint32_t output_word(const FpvArray *out, unsigned thread, unsigned index);

unsigned count_opcode(const FpvProgram *program, FpvOpcode opcode);
const FpvInstruction *find_opcode(const FpvProgram *program, FpvOpcode opcode);

/* A random kernel with loops, jumps, guards, calls, and local and shared memory, and free of races. */
char *random_kernel(unsigned seed);
