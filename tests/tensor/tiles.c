/* The data of a form's kernel, and its run in the emulator. Each block draws from a part of each pool that
 * has one style. */
#include "optimise/optimise.h"
#include "ptx/module.h"
#include "tests/tensor/forms.h"

static uint32_t mixed(uint32_t x)
{
    x = (x ^ x >> 16) * 0x7feb352dU;
    x = (x ^ x >> 15) * 0x846ca68bU;
    return x ^ x >> 16;
}

static uint32_t next(uint32_t *state)
{
    return mixed(*state += 0x9e3779b9U);
}

/* Exponents spread more or less widely around a centre that may be at either end of the range of sums. Some
 * styles are sparse, have short significands or single bits that make ties, or hold infinities and NaNs. */
static uint32_t draw_float(const Format *format, const Format *sum, bool is_sum, uint32_t style,
                           uint32_t *state)
{
    const int top = (1 << format->exponent_bits) - 1,
              fraction_bits = format->bits - 1 - format->exponent_bits;
    const int range = (1 << sum->exponent_bits) / 2 - 1,
              spread = (2 << (style & 7) % (unsigned)format->exponent_bits) - 1;
    const int reaches[8] = { -range, -range - 12, range - 2, -2 * range + 4 };
    const uint32_t choice = next(state), random = next(state);
    const int reach = reaches[style >> 3 & 7], centre = top / 2 + (is_sum ? reach : reach / 2);
    const int wanted = CLAMP(centre, -1, top) + (int)(choice & (unsigned)spread) - spread / 2;
    int exponent = CLAMP(wanted, 0, top - 1);
    uint32_t fraction = random & ((1U << fraction_bits) - 1);
    if ((style >> 6 & 3) == 0)
        fraction &= 3U << (fraction_bits - 2);
    if ((style >> 6 & 3) == 1)
        fraction = exponent && random >> 30 & 1 ? 0 : 1U << fraction % (unsigned)fraction_bits;
    if ((choice >> 9 & 15) < ((style >> 8 & 3) == 0 ? 12U : 1U) || (is_sum && (style >> 13 & 7) == 0))
        return random >> 31 << (format->bits - 1);
    if ((style >> 10 & 7) == 0 && (choice >> 13 & 63) == 0) {
        exponent = top;
        fraction = choice >> 19 & 3 ? 0 : fraction;
    }
    return (random >> 31 << format->exponent_bits | (uint32_t)exponent) << fraction_bits | fraction;
}

/* 1, 2 or 4, of either sign. A rare NaN sends the exact run its slow way. */
static uint32_t draw_whole(const Format *format, bool has_nans, uint32_t *state)
{
    const uint32_t random = next(state), exponent = (1U << format->exponent_bits) / 2 - 1 + random % 3;
    if (has_nans && (random >> 8 & 127) == 0)
        return (1U << (format->bits - 1)) - 1;
    return (random >> 31 << format->exponent_bits | exponent) << (format->bits - 1 - format->exponent_bits);
}

/* Half of the styles have factors at the ends of their range, or sums near them. */
static uint32_t draw_integers(const Format *format, uint32_t style, uint32_t *state)
{
    static const uint32_t ends[] = { 0x7f7f7f7f, 0x80808080, 0xffffffff, 0x77777777, 0x88888888, 0 };
    const uint32_t random = next(state);
    if (format->bits == 32)
        return style & 1 ? random : 0x80000000U + (uint32_t)((int32_t)random >> (10 + (style >> 1) % 14));
    return style >> 8 & 1 || random % 4 == 0 ? next(state)
                                             : ends[(style + random / 4 % 3) % G_N_ELEMENTS(ends)];
}

static uint32_t draw_metadata(const Form *form, uint32_t *state)
{
    uint32_t word = 0;
    for (unsigned piece = 0; piece < 8; piece++) {
        const uint32_t random = next(state), one = random & 3, other = (one + 1 + random / 4 % 3) % 4;
        const uint32_t in_order = MIN(one, other) | MAX(one, other) << 2;
        word = word << 4 | (form->a->bits == 32        ? (random & 1 ? 4U : 14U)
                            : form->sparsity == SPARSE ? one | other << 2
                                                       : in_order);
    }
    return word;
}

static void pass_pool(FpvJob *job, const Form *form, unsigned role, unsigned blocks, unsigned seed)
{
    const Format *format = (const Format *[]){ form->a, form->b, form->sum, NULL }[role];
    const size_t count = (size_t)MIN(blocks, STYLES) * STYLE_WORDS;
    g_autoptr(FpvArray) pool = fpv_array_new(FPV_U32, 1, &count, NULL);
    uint32_t state = mixed(4 * seed + role);
    for (size_t index = 0; (format || form->sparsity) && index < count; index++) {
        const uint32_t style = mixed(mixed(seed + 1000 * form->number) + (uint32_t)(index / STYLE_WORDS));
        uint64_t word = !format                 ? draw_metadata(form, &state)
                        : format->exponent_bits ? 0
                                                : draw_integers(format, style, &state);
        for (int filled = 0; format && format->exponent_bits && filled < 32; filled += format->bits)
            word |= (seed == WHOLE_SEED ? draw_whole(format, index >= STYLE_WORDS, &state)
                                        : draw_float(format, form->sum, role == 2, style, &state))
                    << filled;
        fpv_array_set_bits(pool, index, word);
    }
    fpv_job_pass_buffer(job, NULL, FPV_ROLE_IN, pool);
}

FpvJob *job_of_form(const Form *form, unsigned blocks, unsigned rounds, unsigned seed)
{
    const unsigned threads = form->family == WGMMA ? 128 : 32;
    g_autofree char *kernel = g_strdup_printf("form%u", form->number);
    FpvJob *job = fpv_job_new();
    fpv_job_add_launch(job, kernel, (unsigned[]){ blocks, 1, 1 }, (unsigned[]){ threads, 1, 1 }, 0);
    for (unsigned role = 0; role < 4; role++)
        pass_pool(job, form, role, blocks, seed);
    fpv_job_pass_scalar(job, FPV_U32, rounds);
    fpv_job_pass_scalar(job, FPV_U32, seed);
    const size_t count = (size_t)blocks * threads * sum_registers(form);
    g_autoptr(FpvArray) digests = fpv_array_new(FPV_U32, 1, &count, NULL);
    fpv_job_pass_buffer(job, NULL, FPV_ROLE_INOUT, digests);
    return job;
}

char *digest_of_result(const FpvOutcome *outcome)
{
    const FpvArray *result = fpv_outcome_buffer(outcome, outcome->buffers->len - 1);
    char *digest = g_compute_checksum_for_data(G_CHECKSUM_SHA256, result->data, fpv_array_size_bytes(result));
    digest[16] = '\0';
    return digest;
}

FpvOutcome *emulate_form(const Form *form, int target, const FpvJob *job, const FpvTool *tool)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *text = forms_text(form, 1);
    g_autoptr(FpvModule) module = fpv_module_parse("forms.ptx", text, strlen(text), &error);
    g_autoptr(FpvProgram) program =
        module ? fpv_module_link(module, fpv_job_launch(job, 0)->kernel, NULL, &error) : NULL;
    fpv_assert_ok(error);
    program->target = target;
    fpv_program_optimise(program);
    g_autoptr(FpvRecording) recording = fpv_job_record(job);
    FpvOutcome *outcome = fpv_emulate(recording, (const FpvProgram *[]){ program },
                                      &(FpvEmuOptions){ .tools = { tool } }, NULL, &error);
    fpv_assert_ok(error);
    return outcome;
}
