/* A scalar is cut into signed digits, and a table holds each digit's multiple of the generator for
 * each place. All points take one place's multiples together, so that one inversion serves all the
 * chords. A chord fails between points with the same x; that, like any slip in the arithmetic,
 * gives a result off the curve, for which each result is checked. */
#include "batch.h"

#include "field.h"
#include "spv/base/alloc.h"

#include <pthread.h>
#include <stdlib.h>

#ifdef __SIZEOF_INT128__

enum { DIGIT_BITS = 10, PLACES = 256 / DIGIT_BITS + 1, LARGEST_DIGIT = 1 << (DIGIT_BITS - 1) };

static struct point multiples[PLACES][LARGEST_DIGIT];

struct chord {
    struct point *sum; /* one end, which becomes the sum */
    struct point term;
    struct field run;    /* the difference of their x */
    struct field before; /* the product of the earlier runs */
};

/* The sum of `a` and the point at `x` on the line through it with this slope. */
static inline struct point along(const struct point *a, const struct field *slope,
                                 const struct field *x)
{
    struct point sum;
    sum.x = field_subtract(field_subtract(field_multiply(slope, slope), a->x), *x);
    struct field run = field_subtract(a->x, sum.x);
    sum.y = field_subtract(field_multiply(slope, &run), a->y);
    return sum;
}

static void add_all(struct chord *chords, size_t count)
{
    struct field product = {{1}};
    for (struct chord *chord = chords; chord < chords + count; chord++) {
        chord->run = field_subtract(chord->term.x, chord->sum->x);
        chord->before = product;
        product = field_multiply(&product, &chord->run);
    }
    struct field inverse = field_invert(&product);
    /* Short loops let the processor work on several chords at a time. */
    for (size_t i = count; i-- > 0;) {
        chords[i].before = field_multiply(&inverse, &chords[i].before);
        inverse = field_multiply(&inverse, &chords[i].run);
    }
    for (struct chord *chord = chords; chord < chords + count; chord++) {
        struct field rise = field_subtract(chord->term.y, chord->sum->y);
        chord->run = field_multiply(&rise, &chord->before);
    }
    for (struct chord *chord = chords; chord < chords + count; chord++)
        *chord->sum = along(chord->sum, &chord->run, &chord->term.x);
}

static struct point twice(const struct point *point)
{
    struct field square = field_multiply(&point->x, &point->x);
    struct field rise = field_multiply(&square, &(struct field){{3}});
    struct field run = field_multiply(&point->y, &(struct field){{2}});
    struct field inverse = field_invert(&run);
    struct field slope = field_multiply(&rise, &inverse);
    return along(point, &slope, &point->x);
}

static void fill_multiples(void)
{
    struct point unit = {
        {{0x59f2815b16f81798, 0x029bfcdb2dce28d9, 0x55a06295ce870b07, 0x79be667ef9dcbbac}},
        {{0x9c47d08ffb10d4b8, 0xfd17b448a6855419, 0x5da4fbfc0e1108a8, 0x483ada7726a3c465}},
    };
    struct chord *chords = xreallocarray(NULL, LARGEST_DIGIT, sizeof *chords);
    for (size_t place = 0; place < PLACES; place++) {
        struct point *row = multiples[place];
        row[0] = unit;
        for (size_t known = 1; known < LARGEST_DIGIT; known *= 2) {
            for (size_t i = 0; i + 1 < known; i++) {
                row[known + i] = row[i];
                chords[i] = (struct chord){.sum = &row[known + i], .term = row[known - 1]};
            }
            add_all(chords, known - 1);
            row[2 * known - 1] = twice(&row[known - 1]);
        }
        unit = twice(&row[LARGEST_DIGIT - 1]);
    }
    free(chords);
}

/* A point on its way, and the digits that it has yet to take. */
struct walker {
    struct point point;
    struct field rest;
};

/* Takes off the lowest digit, which lies within LARGEST_DIGIT of zero. */
static int cut_digit(struct field *rest)
{
    int digit = (int)(rest->limb[0] % (1 << DIGIT_BITS));
    for (size_t i = 0; i < 3; i++)
        rest->limb[i] = rest->limb[i] >> DIGIT_BITS | rest->limb[i + 1] << (64 - DIGIT_BITS);
    rest->limb[3] >>= DIGIT_BITS;
    bool negative = digit > LARGEST_DIGIT;
    field_add_wide(rest, negative);
    return digit - (negative << DIGIT_BITS);
}

static void add_place(struct walker *walkers, size_t count, size_t place, struct chord *chords)
{
    struct chord *chord = chords;
    for (struct walker *walker = walkers; walker < walkers + count; walker++) {
        int digit = cut_digit(&walker->rest);
        if (digit == 0)
            continue;
        const struct point *term = &multiples[place][abs(digit) - 1];
        /* An index, not a branch: the sign cannot be predicted. */
        const struct field ys[] = {term->y, field_negate(term->y)};
        chord->sum = &walker->point;
        chord->term = (struct point){term->x, ys[digit < 0]};
        chord++;
    }
    add_all(chords, (size_t)(chord - chords));
}

static bool is_on_curve(const struct point *point)
{
    struct field square = field_multiply(&point->x, &point->x);
    struct field gap =
        field_subtract(field_multiply(&point->y, &point->y), field_multiply(&square, &point->x));
    return memcmp(&gap, &(struct field){{7}}, sizeof gap) == 0;
}

bool batch_apply(struct tweak *tweaks, size_t count)
{
    static pthread_once_t filled = PTHREAD_ONCE_INIT;
    pthread_once(&filled, fill_multiples);
    struct walker *walkers = xreallocarray(NULL, count, sizeof *walkers);
    struct chord *chords = xreallocarray(NULL, count, sizeof *chords);
    bool sound = true;
    for (size_t i = 0; i < count; i++) {
        walkers[i] = (struct walker){tweaks[i].point, field_load(tweaks[i].scalar.b)};
        /* Any other scalar is below the group's order. */
        sound &= walkers[i].rest.limb[3] != UINT64_MAX;
    }
    for (size_t place = 0; place < PLACES; place++)
        add_place(walkers, count, place, chords);
    for (size_t i = 0; i < count; i++)
        sound &= is_on_curve(&walkers[i].point);
    for (size_t i = 0; sound && i < count; i++)
        tweaks[i].point = walkers[i].point;
    free(chords);
    free(walkers);
    return sound;
}

#else

bool batch_apply(struct tweak *tweaks, size_t count)
{
    (void)tweaks;
    (void)count;
    return false;
}

#endif
