#include "emu/printf.h"

#include "emu/inner_load.h"
#include "emu/journal.h"

enum {
    MOST_ARGUMENTS = 32,
    MOST_STRING_BYTES = 1 << 20,
    MOST_WIDTH = 1 << 12, /* and precision */
};

/* One thread's call. */
typedef struct {
    FpvWarp *warp;
    const FpvStep *step;
    unsigned lane;
    uint64_t next_argument; /* its address */
    int count;              /* of the arguments taken */
} Call;

/* %[flags][width][.precision][length]letter. A negative precision is none. */
typedef struct {
    char flags[8], length[3], letter;
    int width, precision;
} Conversion;

static uint32_t load(const Call *call, FpvInnerLoad kind, uint64_t address)
{
    uint64_t addresses[FPV_WARP_SIZE];
    addresses[call->lane] = address;
    return fpv_inner_load(call->warp, call->step, kind, addresses, fpv_lane_bit(call->lane))[call->lane];
}

/* A read out of bounds gives zero, and so ends it. */
static char *load_string(const Call *call, uint64_t address, size_t most_bytes)
{
    GString *text = g_string_new(NULL);
    for (char byte; text->len < most_bytes && (byte = (char)load(call, FPV_INNER_U8, address + text->len));)
        g_string_append_c(text, byte);
    return g_string_free(text, FALSE);
}

static void warn_of_garbage(const Call *call)
{
    fpv_warp_warn(
        call->warp, call->step, FPV_TOPIC_OTHER,
        "a GPU prints garbage for this format: its printf takes 32 arguments, the sizes h, l and ll, "
        "the letters cdiouxXpeEfgGaAs, and no * for a precision");
}

static uint64_t take_argument(Call *call, bool is_long)
{
    const uint64_t address = fpv_align_up(call->next_argument, is_long ? 8 : 4);
    call->next_argument = address + (is_long ? 8 : 4);
    if (++call->count > MOST_ARGUMENTS)
        warn_of_garbage(call);
    const uint64_t low = load(call, FPV_INNER_U32, address);
    return is_long ? low | (uint64_t)load(call, FPV_INNER_U32, address + 4) << 32 : low;
}

static int read_number(Call *call, const char **at)
{
    int number = 0;
    if (**at == '*') {
        ++*at;
        number = (int32_t)take_argument(call, false);
        return CLAMP(number, -MOST_WIDTH, MOST_WIDTH);
    }
    for (; g_ascii_isdigit(**at); ++*at)
        number = MIN(10 * number + (**at - '0'), MOST_WIDTH);
    return number;
}

/* Copies as much as fits of the characters at *at that are among `set`, and passes them all. */
static void read_span(char *span, size_t size, const char **at, const char *set)
{
    const size_t length = strspn(*at, set);
    g_strlcpy(span, *at, MIN(size, length + 1));
    *at += length;
}

static Conversion read_conversion(Call *call, const char **at)
{
    Conversion conversion = { .precision = -1 };
    read_span(conversion.flags, sizeof conversion.flags, at, "-+ #0");
    conversion.width = read_number(call, at);
    if (**at == '.') {
        if (*++*at == '*')
            warn_of_garbage(call);
        conversion.precision = read_number(call, at);
    }
    read_span(conversion.length, sizeof conversion.length, at, "hlLzjt");
    if (!g_strv_contains((const char *[]){ "", "h", "l", "ll", NULL }, conversion.length))
        warn_of_garbage(call);
    conversion.letter = **at;
    *at += conversion.letter != '\0';
    return conversion;
}

static uint64_t take_integer(Call *call, const Conversion *conversion)
{
    const char *length = conversion->length;
    const unsigned bits = length[0] != 'h' ? (length[0] ? 64 : 32) : length[1] ? 8 : 16;
    return fpv_extend(take_argument(call, bits == 64), bits, strchr("di", conversion->letter));
}

/* Each format is put together from the characters that read_conversion allows, to suit its value. */
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wformat-nonliteral"
#define APPEND(text, conversion, length, value)                                                              \
    do {                                                                                                     \
        char format[sizeof(conversion).flags + sizeof "%*.*llx"];                                            \
        const __auto_type taken = (value);                                                                   \
        g_snprintf(format, sizeof format, "%%%s*.*" length "%c", (conversion).flags, (conversion).letter);   \
        if (text)                                                                                            \
            g_string_append_printf(text, format, (conversion).width, (conversion).precision, taken);         \
    } while (0)

/* `text` may be NULL. Returns false for a letter that means nothing. */
static bool convert(GString *text, Call *call, Conversion conversion)
{
    if (!conversion.letter)
        return false;
    if (strchr("diouxX", conversion.letter)) {
        APPEND(text, conversion, "ll", (unsigned long long)take_integer(call, &conversion));
    } else if (strchr("eEfFgGaA", conversion.letter)) {
        APPEND(text, conversion, "", fpv_bits_double(take_argument(call, true)));
    } else if (conversion.letter == 'c') {
        APPEND(text, conversion, "", (int)take_argument(call, false));
    } else if (conversion.letter == 'p') {
        APPEND(text, conversion, "", GSIZE_TO_POINTER(take_argument(call, true)));
    } else if (conversion.letter == 's') {
        const uint64_t address = take_argument(call, true);
        g_autofree char *string =
            address ? load_string(call, address,
                                  conversion.precision < 0 ? MOST_STRING_BYTES : (size_t)conversion.precision)
                    : g_strdup("(null)");
        APPEND(text, conversion, "", (const char *)string);
    } else {
        return false;
    }
    return true;
}
#pragma GCC diagnostic pop

static void format_call(GString *text, Call *call, const char *format)
{
    for (const char *at = format; *at;) {
        const char *start = at;
        if (*at++ == '%') {
            const Conversion conversion = read_conversion(call, &at);
            if (conversion.letter == '%')
                start = at - 1;
            else if (convert(text, call, conversion))
                continue;
            else
                warn_of_garbage(call);
        }
        if (text)
            g_string_append_len(text, start, at - start);
    }
}

void fpv_run_printf(FpvWarp *warp, const FpvStep *step, FpvLanes active)
{
    FpvPrinter *printer = (FpvPrinter *)step->detail;
    FPV_EACH_LANE(lane, active) {
        Call call = { warp, step, lane, .next_argument = fpv_source(warp, step, 1, lane) };
        const uint64_t address = fpv_source(warp, step, 0, lane);
        g_autofree char *format = load_string(&call, address, address ? MOST_STRING_BYTES : 0);
        format_call(printer && !printer->is_full ? printer->text : NULL, &call, format);
        fpv_set_destination(warp, step, 0, lane, (uint64_t)(address ? MIN(call.count, MOST_ARGUMENTS) : -1));
        if (printer && (printer->is_full = printer->text->len > printer->room_bytes))
            fpv_warp_fail(warp, step, lane, FPV_ERROR_UNSUPPORTED, "there is no room for more text");
    }
}

static bool bind(void *context, G_GNUC_UNUSED FpvMachine *machine, FpvCode *code,
                 G_GNUC_UNUSED GError **error)
{
    for (FpvStep *step = code->steps; step < code->steps + code->step_count; step++)
        if (fpv_is_printf(step->instruction))
            step->detail = context;
    return true;
}

static void begin_launch(void *context, FpvMachine *machine)
{
    ((FpvPrinter *)context)->text = g_string_new(NULL);
    machine->one_block_at_a_time |= fpv_program_has(machine->code->program, fpv_is_printf);
}

static void end_launch(void *context, FpvMachine *machine)
{
    FpvPrinter *printer = context;
    g_autoptr(GString) text = g_steal_pointer(&printer->text);
    const size_t size_bytes = machine->retries ? 0 : MIN(text->len, printer->room_bytes);
    printer->is_full &= !machine->retries;
    printer->room_bytes -= size_bytes;
    if (size_bytes)
        printer->hear(printer->context, text->str, size_bytes);
}

static bool allows_script(G_GNUC_UNUSED void *context, const FpvCode *code,
                          G_GNUC_UNUSED const GPtrArray *written)
{
    return !fpv_program_has(code->program, fpv_is_printf);
}

FpvTool fpv_printer_tool(FpvPrinter *printer, unsigned slot)
{
    return (FpvTool){ printer,
                      slot,
                      .bind = bind,
                      .begin_launch = begin_launch,
                      .end_launch = end_launch,
                      .allows_script = allows_script };
}
