/* Forms of tensor-core products, each with a kernel that runs it on tiles made from a seed. */
#pragma once

#include "emu/emu.h"
#include "job/job.h"
#include "tests/support/test.h"

typedef enum { MMA, WMMA, WGMMA } Family;
typedef enum { DENSE, SPARSE, SPARSE_IN_ORDER } Sparsity;

typedef struct {
    const char *name; /* in PTX */
    int bits, exponent_bits;
} Format;

typedef struct {
    Family family;
    const Format *a, *b, *sum;
    unsigned m, n, k;
    Sparsity sparsity;
    const char *option; /* "", ".satfinite" or ".and.popc" */
    bool has_a_in_registers, transposes_a, transposes_b;
    unsigned number; /* which also chooses its signs and its sparsity selector */
} Form;

/* Form; borrowed. */
const GArray *all_forms(void);

/* These two are the caller's to free. */
char *form_name(const Form *form);
/* Of a module with a kernel for each of these. */
char *forms_text(const Form *forms, unsigned count);

static inline unsigned sum_registers(const Form *form)
{
    return (form->family == WGMMA ? 16 : form->m) * form->n * (unsigned)form->sum->bits / (32 * 32);
}

enum { STYLES = 1024, STYLE_WORDS = 1024 };
/* The seed for small whole numbers, of which no sum rounds. */
enum { WHOLE_SEED = 0 };

/* Each block takes `rounds` tiles. The last buffer gets a digest of each register of their sums, which for
 * one round is the register itself. */
FpvJob *job_of_form(const Form *form, unsigned blocks, unsigned rounds, unsigned seed);

/* What the file of an H100's results holds, after each form's name. */
enum { RECORDED_BLOCKS = 16, RECORDED_ROUNDS = 2, RECORDED_SEED = 1 };
char *digest_of_result(const FpvOutcome *outcome);

/* Runs the form's kernel in the emulator, with a tool unless that is NULL. */
FpvOutcome *emulate_form(const Form *form, int target, const FpvJob *job, const FpvTool *tool);
