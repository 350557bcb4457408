/* Each operand's error, times the operation's slope, and the operation's own rounding make up the result's
 * error. Their origins compete in a running weighted majority vote (Boyer and Moore's), so that a line which
 * makes most of the error in a million small pieces wins over one that made the first large piece.
 *
 * Small whole numbers are held as doubles, so that all is done in one kind of vector. */
#include "explain/vote.h"

#include "real/vector.h"

enum { MOST_PARTS = 4 };

/* A part this much smaller than another is not worth a vote, unless it is a sum's. */
static const double negligible_share = 0.125;

typedef struct {
    Vector origin, site, gain_bits, lead;
} Tags;

typedef struct {
    Vector computed, exact, error, radius, tag; /* the tag as a whole number */
} TracedNumbers;

/* Of the result's error. */
typedef struct {
    Vector inherited, amount, gain_bits; /* the operand's tag, and the gain that this operation adds */
    Tags tags;
} ErrorPart;

FPV_VECTOR_INLINE Vector from_words(Words words)
{
    return (Vector)(words | (Words)splat(0x1p52)) - 0x1p52;
}

FPV_VECTOR_INLINE Words to_words(Vector whole)
{
    return (Words)(whole + 0x1p52) ^ (Words)splat(0x1p52);
}

FPV_VECTOR_INLINE Vector larger(Vector a, Vector b)
{
    return choose(below(a, b), b, a);
}

FPV_VECTOR_INLINE Vector clamp(Vector a, double least, double most)
{
    return smaller(larger(a, splat(least)), splat(most));
}

FPV_VECTOR_INLINE Mask is(Vector a, double value)
{
    return same(a, splat(value));
}

/* floor(log2 |a|), or -1023 for what is not a normal double. */
FPV_VECTOR_INLINE Vector exponent_of(Vector a)
{
    return from_words((Words)absolute(a) >> 52) - 1023;
}

FPV_VECTOR_INLINE Vector ulp_exponent(FpvType type, Vector a)
{
    const FpvTypeInfo *format = &fpv_types[type];
    return clamp(exponent_of(a), format->min_exponent, format->max_exponent) - (format->precision - 1);
}

FPV_VECTOR_INLINE Vector field(Words words, unsigned shift, unsigned bits)
{
    return from_words(words >> shift & ((1U << bits) - 1));
}

FPV_VECTOR_INLINE Tags unpack(Vector tag)
{
    const Words words = to_words(tag);
    return (Tags){ field(words, 0, FPV_ORIGIN_BITS), field(words, FPV_SITE_SHIFT, FPV_SITE_BITS),
                   field(words, FPV_GAIN_SHIFT, FPV_GAIN_BITS), field(words, FPV_LEAD_SHIFT, FPV_LEAD_BITS) };
}

FPV_VECTOR_INLINE Vector pack(Tags tags)
{
    return tags.origin + tags.site * (1 << FPV_SITE_SHIFT) + tags.gain_bits * (1 << FPV_GAIN_SHIFT) +
           tags.lead * (1 << FPV_LEAD_SHIFT);
}

FPV_VECTOR_INLINE Mask same_origin(Tags a, Tags b)
{
    return same(a.origin, b.origin) & same(a.site, b.site);
}

FPV_VECTOR_INLINE TracedNumbers read_number(const FpvObservedValue *value, unsigned first)
{
    const FpvRow *row = value->exact;
    Words tags;
    EACH_ELEMENT(i)
        tags[i] = row->tag[first + i];
    const Vector computed = load(value->computed + first), exact = load(row->hi + first);
    return (TracedNumbers){ computed, exact, (computed - exact) - load(row->lo + first),
                            load(row->radius + first), from_words(tags) };
}

FPV_VECTOR_INLINE Vector own_error(const FpvTracedOperation *operation, const TracedNumbers in[],
                                   TracedNumbers result, unsigned first)
{
    const FpvRow *ideal = operation->ideal;
    Vector own = splat(0);
    if (operation->own_error == FPV_OWN_FROM_IDEAL)
        own = (result.computed - load(ideal->hi + first)) - load(ideal->lo + first);
    else if (operation->own_error == FPV_OWN_FROM_OPERAND)
        own = result.computed - in[0].computed;
    else if (operation->own_error != FPV_OWN_NONE)
        own = operation->own_error == FPV_OWN_ALL ? result.error : result.error - in[0].error;
    return choose(operation->clamps ? is(result.computed, 0) | is(result.computed, 1) : 0, splat(0), own);
}

/* A term that is exactly zero has no relative error to magnify. */
FPV_VECTOR_INLINE Vector gain_in_sum(Vector term, Vector sum)
{
    return choose(is_zero(term), splat(-FPV_MAX_GAIN_BITS), exponent_of(term) - exponent_of(sum));
}

FPV_VECTOR_INLINE ErrorPart part_of(TracedNumbers operand, Vector amount, Vector gain_bits)
{
    return (ErrorPart){ operand.tag, amount, gain_bits, unpack(operand.tag) };
}

/* A function's whole inherited error is put down to the operand that is worst, or that it chose. */
FPV_VECTOR_INLINE ErrorPart part_of_function(const FpvObservation *seen, const TracedNumbers in[],
                                             TracedNumbers result, Vector own)
{
    const bool chooses = seen->op == FPV_REAL_MIN || seen->op == FPV_REAL_MAX;
    TracedNumbers worst = in[0];
    for (unsigned i = 1; i < seen->operand_count; i++) {
        const Mask is_worse =
            chooses ? same(in[i].computed, result.computed)
                    : below(absolute(worst.error / worst.exact), absolute(in[i].error / in[i].exact));
        const Mask takes_over = ~is_zero(in[i].tag) & (is_zero(worst.tag) | is_worse);
        worst.exact = choose(takes_over, in[i].exact, worst.exact);
        worst.error = choose(takes_over, in[i].error, worst.error);
        worst.tag = choose(takes_over, in[i].tag, worst.tag);
    }
    const Vector amount = result.error - own;
    if (chooses || seen->op == FPV_REAL_OP_COUNT)
        return part_of(worst, amount, splat(0));
    const Vector gain = amount / worst.error * (worst.exact / result.exact);
    return part_of(
        worst, amount,
        choose(is_zero(worst.error) | is_zero(worst.exact), splat(0), exponent_of(M_SQRT2 * gain)));
}

/* Fills in a part for each operand, or one for all, and returns how many. */
FPV_VECTOR_INLINE unsigned inherited_parts(ErrorPart parts[], const FpvObservation *seen, FpvRealOp op,
                                           const TracedNumbers in[], TracedNumbers result, Vector own)
{
    const TracedNumbers *a = in, *b = in + 1, *c = in + 2;
    switch (op) {
    case FPV_REAL_ADD:
    case FPV_REAL_SUB:
        parts[0] = part_of(*a, a->error, gain_in_sum(a->exact, result.exact));
        parts[1] =
            part_of(*b, op == FPV_REAL_SUB ? -b->error : b->error, gain_in_sum(b->exact, result.exact));
        return 2;
    case FPV_REAL_MUL:
    case FPV_REAL_FMA: {
        const Vector gain_bits =
            op == FPV_REAL_FMA ? gain_in_sum(a->exact * b->exact, result.exact) : splat(0);
        parts[0] = part_of(*a, a->error * b->computed, gain_bits);
        parts[1] = part_of(*b, b->error * a->exact, gain_bits);
        if (op == FPV_REAL_MUL)
            return 2;
        parts[2] = part_of(*c, c->error, gain_in_sum(c->exact, result.exact));
        return 3;
    }
    case FPV_REAL_DIV:
        parts[0] = part_of(*a, a->error / b->computed, splat(0));
        parts[1] = part_of(*b, -result.exact * b->error / b->computed, splat(0));
        return 2;
    default: parts[0] = part_of_function(seen, in, result, own); return 1;
    }
}

/* Moves the blame for an inherited error to this operation, if its gain is the larger factor: see
 * fpv_gain_dominates. A sum keeps its own errors however near zero it passes, since only its end shows
 * whether they matter. */
FPV_VECTOR_INLINE void magnify(ErrorPart *part, const FpvTracedOperation *operation, Vector unit_exponent)
{
    Tags *tags = &part->tags;
    const Vector earlier_bits = tags->gain_bits;
    tags->gain_bits = clamp(earlier_bits + part->gain_bits, 0, FPV_MAX_GAIN_BITS);
    const Mask is_own_line = is(tags->site, operation->site);
    const Mask dominates = is(tags->gain_bits, FPV_MAX_GAIN_BITS) |
                           (~below(tags->gain_bits, splat(FPV_LEAST_GAIN_BITS)) &
                            below(exponent_of(part->amount) - unit_exponent, 2 * tags->gain_bits));
    const Mask stays =
        is_zero(tags->origin) | below(splat(FPV_ORIGIN_CANCELLATION), tags->origin) |
        (is(tags->origin, FPV_ORIGIN_CANCELLATION) & ~below(earlier_bits, part->gain_bits)) |
        (operation->own_origin == FPV_ORIGIN_SUM ? is(tags->origin, FPV_ORIGIN_SUM) & is_own_line : 0);
    const Mask moves = below(splat(0), part->gain_bits) & dominates & ~stays;
    /* __expf and __powf round the argument of an approximate instruction. */
    const Mask is_intrinsic =
        operation->is_approximate && operation->seen->op == FPV_REAL_EXP2 ? moves & is_own_line : 0;
    tags->origin = choose(is_intrinsic, splat(FPV_ORIGIN_APPROXIMATION),
                          choose(moves, splat(FPV_ORIGIN_CANCELLATION), tags->origin));
    tags->gain_bits = choose(is_intrinsic, splat(0), tags->gain_bits);
    tags->site = choose(moves, splat(operation->site), tags->site);
}

FPV_VECTOR_INLINE Mask is_tiny(FpvType type, Vector a)
{
    return below(exponent_of(a), splat(fpv_types[type].min_exponent));
}

/* An approximate division flushes the reciprocal of a huge divisor, which is no number of the user's. */
FPV_VECTOR_INLINE Vector own_origin(const FpvTracedOperation *operation, const TracedNumbers in[],
                                    Vector ideal, Vector own)
{
    Vector origin = splat(operation->own_origin);
    Mask underflows = operation->is_approximate && operation->seen->op == FPV_REAL_RCP
                          ? 0
                          : is_tiny(operation->type, ideal) & ~is_zero(ideal);
    if (operation->is_approximate || operation->flushes) {
        const Vector ulp =
            (Vector)(to_words(larger(ulp_exponent(operation->type, ideal), splat(-1022)) + 1023) << 52);
        if (operation->is_approximate)
            origin = choose(below(operation->approximation_ulps * ulp, absolute(own)),
                            splat(FPV_ORIGIN_APPROXIMATION), origin);
        for (unsigned i = 0; operation->flushes && i < operation->seen->operand_count; i++)
            underflows |=
                is_tiny(FPV_F32, in[i].computed) & ~is_zero(in[i].computed) & below(ulp, absolute(own));
    }
    return choose(is_zero(own), splat(0), choose(underflows, splat(FPV_ORIGIN_UNDERFLOW), origin));
}

/* Leads change by less than their last bit in a long sum, so they are rounded up or down as if by chance. */
FPV_VECTOR_INLINE Vector dither(Vector error)
{
    const Words bits = (Words)error;
    return from_words((bits ^ bits >> 29) * UINT64_C(0x9e3779b97f4a7c15) >> 40) * 0x1p-24;
}

/* Parts that oppose the total have cancelled out, and the rest share it. Returns the winner. */
FPV_VECTOR_INLINE ErrorPart elect(const ErrorPart parts[], unsigned count, Vector error)
{
    Vector weights[MOST_PARTS], amount = splat(0), all = splat(0), most = splat(0), heaviest = splat(0);
    for (unsigned i = 0; i < count; i++) {
        const Mask votes =
            ~is_zero(parts[i].tags.origin) & ~(below(parts[i].amount, splat(0)) ^ below(error, splat(0)));
        const Vector size = choose(votes, absolute(parts[i].amount), splat(0));
        weights[i] = size * ((parts[i].tags.lead + 0.5) * (1.0 / FPV_FULL_LEAD));
        amount += size;
        all += weights[i];
    }
    ErrorPart winner = { 0 };
    for (unsigned i = 0; i < count; i++) {
        Vector support = splat(0), gain_bits = splat(0);
        for (unsigned j = 0; j < count; j++) {
            const Mask agrees = same_origin(parts[i].tags, parts[j].tags);
            const Mask matters =
                ~below(absolute(parts[j].amount), negligible_share * absolute(parts[i].amount));
            support += choose(agrees, weights[j], splat(0));
            gain_bits = choose(agrees & matters, larger(gain_bits, parts[j].tags.gain_bits), gain_bits);
        }
        const Mask wins = below(splat(0), weights[i]) &
                          (below(most, support) | (same(most, support) & below(heaviest, weights[i])));
        most = choose(wins, support, most);
        heaviest = choose(wins, weights[i], heaviest);
        winner.inherited = choose(wins, parts[i].inherited, winner.inherited);
        winner.gain_bits = choose(wins, parts[i].gain_bits, winner.gain_bits);
        winner.tags.origin = choose(wins, parts[i].tags.origin, winner.tags.origin);
        winner.tags.site = choose(wins, parts[i].tags.site, winner.tags.site);
        winner.tags.gain_bits = choose(wins, gain_bits, winner.tags.gain_bits);
    }
    const Vector lead = (2 * most - all) / amount * FPV_FULL_LEAD - 1 + dither(error);
    winner.tags.lead =
        from_words(to_words(choose(below(splat(0), lead), smaller(lead, splat(FPV_FULL_LEAD)), splat(0))));
    return winner;
}

/* Eight steps to a bit, so that an error which keeps growing seldom displaces the example of it. */
FPV_VECTOR_INLINE Vector score_of(Vector error, Vector unit_exponent)
{
    return from_words((Words)absolute(error) >> 49) + 8 * (2048 - unit_exponent);
}

/* All that vanishes is lost whole, and the largest such value is the likeliest to be missed. */
FPV_VECTOR_INLINE Vector score_of_vanished(Vector ideal)
{
    return score_of(splat(2), splat(0)) + (exponent_of(ideal) + 1024) * 0x1p-12;
}

FPV_VECTOR_INLINE Mask is_unusual(const FpvTracedOperation *operation, const TracedNumbers in[],
                                  unsigned count, TracedNumbers result, Vector own)
{
    Vector sum = result.error + result.radius + own;
    Mask out_of_range = 0;
    for (unsigned i = 0; i < count; i++) {
        sum += in[i].error + in[i].radius;
        out_of_range |= ~below(unpack(in[i].tag).origin, splat(FPV_ORIGIN_OVERFLOW));
    }
    const FpvRealOp op = operation->seen->op;
    return ~is_finite(sum) | (out_of_range & ~below(result.radius, absolute(result.error))) |
           (operation->type == FPV_F64 ? is_tiny(FPV_F64, result.computed) : 0) |
           (fpv_real_op_gives_whole(op) ? ~is_zero(result.error) : 0);
}

FPV_VECTOR_INLINE void put(uint64_t *to, Vector whole)
{
    const Words words = to_words(whole);
    memcpy(to, &words, sizeof words);
}

/* `op` and `count` are the observation's, given apart so that each usual operation gets code of its own. */
FPV_VECTOR_INLINE void vote_on(FpvBlames *blames, const FpvTracedOperation *operation, FpvRealOp op,
                               unsigned count, unsigned first)
{
    const FpvObservation *seen = operation->seen;
    TracedNumbers in[FPV_REAL_MAX_OPERANDS] = { read_number(&seen->operands[0], first) };
    for (unsigned i = 1; i < count; i++)
        in[i] = read_number(&seen->operands[i], first);
    const TracedNumbers result = read_number(&seen->result, first);
    const Vector own = own_error(operation, in, result, first), ideal = result.computed - own,
                 unit_exponent = ulp_exponent(operation->type, result.exact);

    ErrorPart parts[MOST_PARTS];
    const unsigned inherited = inherited_parts(parts, seen, op, in, result, own);
    for (unsigned i = 0; i < inherited; i++)
        magnify(&parts[i], operation, unit_exponent);
    Vector event = own_origin(operation, in, ideal, own);
    const Mask abstains =
        is(event, FPV_ORIGIN_ROUNDING) & below(absolute(own), negligible_share * absolute(result.error));
    parts[inherited] = (ErrorPart){ .amount = own,
                                    .tags = { choose(abstains, splat(0), event), splat(operation->site),
                                              splat(0), splat(FPV_FULL_LEAD) } };
    const ErrorPart winner = elect(parts, inherited + 1, result.error);

    const Tags from = unpack(winner.inherited);
    /* These keep the blame where they are magnified, but that is the place to show. */
    const Mask stays = is(from.origin, FPV_ORIGIN_NARROWING) | is(from.origin, FPV_ORIGIN_CUT) |
                       (is(from.origin, FPV_ORIGIN_SUM) & is(from.site, operation->site));
    const Mask is_right = is_zero(result.error),
               has_moved = ~is_zero(from.origin) & ~same_origin(from, winner.tags),
               is_exposed = stays & ~below(winner.gain_bits, splat(FPV_LEAST_GAIN_BITS));
    const Mask is_of_result = has_moved | is_exposed | below(event, splat(FPV_ORIGIN_APPROXIMATION));
    event = choose(has_moved, winner.tags.origin, choose(is_exposed, splat(FPV_ORIGIN_CANCELLATION), event));
    put(blames->tag + first, choose(is_right, splat(0), pack(winner.tags)));
    put(blames->event + first, choose(is_right, splat(0), event));
    put(blames->from + first, choose(has_moved | is_exposed, winner.inherited, splat(0)));
    const Vector own_score = choose(is(event, FPV_ORIGIN_UNDERFLOW) & is_zero(result.computed),
                                    score_of_vanished(ideal), score_of(own, exponent_of(ideal)));
    store(blames->score + first, FULL_MASK,
          choose(is_of_result, score_of(result.error, unit_exponent), own_score));
    store(blames->own_error + first, FULL_MASK, own);
    blames->unusual |= mask_lanes(is_unusual(operation, in, count, result, own), first) & seen->lanes;
}

void FPV_SIMD_NAME(fpv_vote)(FpvBlames *blames, const FpvTracedOperation *operation)
{
    const FpvObservation *seen = operation->seen;
    blames->unusual = 0;
    EACH_VECTOR(first) {
        if (!(seen->lanes >> first & FULL_MASK))
            continue;
        switch (seen->op) {
        case FPV_REAL_ADD: vote_on(blames, operation, FPV_REAL_ADD, 2, first); break;
        case FPV_REAL_MUL: vote_on(blames, operation, FPV_REAL_MUL, 2, first); break;
        case FPV_REAL_FMA: vote_on(blames, operation, FPV_REAL_FMA, 3, first); break;
        default: vote_on(blames, operation, seen->op, seen->operand_count, first);
        }
    }
}
