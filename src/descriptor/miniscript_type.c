#include "miniscript_type.h"

const struct type FALSE_TYPE = {
    TYPE_B, .z = true, .d = true, .u = true, .s = true, .e = true, .unsatisfiable = true};
const struct type TRUE_TYPE = {TYPE_B, .z = true, .u = true, .f = true};

static enum basic_type only_if(bool fits, enum basic_type basic)
{
    return fits ? basic : TYPE_NONE;
}

static bool is_bdu(struct type x)
{
    return x.basic == TYPE_B && x.d && x.u;
}

static bool clash(unsigned a, unsigned b)
{
    const unsigned blocks = LOCK_AGE_BLOCKS | LOCK_HEIGHT;
    return ((a & b >> 1) | (b & a >> 1)) & blocks;
}

/* What holds wherever both arguments must be satisfied. */
static struct type both(struct type x, struct type y)
{
    return (struct type){
        .z = x.z && y.z,
        .o = (x.z && y.o) || (x.o && y.z),
        .n = x.n || (x.z && y.n),
        .s = x.s || y.s,
        .malleable = x.malleable || y.malleable,
        .unsatisfiable = x.unsatisfiable || y.unsatisfiable,
        .locks = x.locks | y.locks,
        .locks_clash = x.locks_clash || y.locks_clash || clash(x.locks, y.locks),
    };
}

/* What holds wherever one of them must be. */
static struct type either(struct type x, struct type z)
{
    return (struct type){
        .z = x.z && z.z,
        .s = x.s && z.s,
        .malleable = x.malleable || z.malleable || !(x.s || z.s),
        .unsatisfiable = x.unsatisfiable && z.unsatisfiable,
        .locks = x.locks | z.locks,
        .locks_clash = x.locks_clash || z.locks_clash,
    };
}

struct type type_of_andor(const struct type *arguments)
{
    struct type x = arguments[0], y = arguments[1], z = arguments[2];
    struct type type = either(both(x, y), z);
    type.basic = only_if(is_bdu(x) && y.basic == z.basic && y.basic != TYPE_W, y.basic);
    type.o = (x.z && y.o && z.o) || (x.o && y.z && z.z);
    type.u = y.u && z.u;
    type.d = z.d;
    type.f = z.f && (x.s || y.f);
    type.e = z.e && (x.s || y.f);
    type.malleable |= !x.e;
    return type;
}

struct type type_of_and_n(const struct type *arguments)
{
    return type_of_andor((struct type[]){arguments[0], arguments[1], FALSE_TYPE});
}

struct type type_of_and_v(const struct type *arguments)
{
    struct type x = arguments[0], y = arguments[1];
    struct type type = both(x, y);
    type.basic = only_if(x.basic == TYPE_V && y.basic != TYPE_W, y.basic);
    type.u = y.u;
    type.f = x.s || y.f;
    return type;
}

struct type type_of_and_b(const struct type *arguments)
{
    struct type x = arguments[0], y = arguments[1];
    struct type type = both(x, y);
    type.basic = only_if(x.basic == TYPE_B && y.basic == TYPE_W, TYPE_B);
    type.d = x.d && y.d;
    type.u = true;
    type.f = (x.f && y.f) || (x.s && x.f) || (y.s && y.f);
    type.e = x.e && y.e && x.s && y.s;
    return type;
}

struct type type_of_or_b(const struct type *arguments)
{
    struct type x = arguments[0], z = arguments[1];
    struct type type = either(x, z);
    type.basic = only_if(x.basic == TYPE_B && x.d && z.basic == TYPE_W && z.d, TYPE_B);
    type.o = (x.z && z.o) || (x.o && z.z);
    type.d = type.u = true;
    type.e = x.e && z.e;
    type.malleable |= !type.e;
    return type;
}

struct type type_of_or_c(const struct type *arguments)
{
    struct type x = arguments[0], z = arguments[1];
    struct type type = either(x, z);
    type.basic = only_if(is_bdu(x) && z.basic == TYPE_V, TYPE_V);
    type.o = x.o && z.z;
    type.f = true;
    type.malleable |= !x.e;
    return type;
}

struct type type_of_or_d(const struct type *arguments)
{
    struct type x = arguments[0], z = arguments[1];
    struct type type = either(x, z);
    type.basic = only_if(is_bdu(x) && z.basic == TYPE_B, TYPE_B);
    type.o = x.o && z.z;
    type.d = z.d;
    type.u = z.u;
    type.f = z.f;
    type.e = z.e;
    type.malleable |= !x.e;
    return type;
}

struct type type_of_or_i(const struct type *arguments)
{
    struct type x = arguments[0], z = arguments[1];
    struct type type = either(x, z);
    type.basic = only_if(x.basic == z.basic && x.basic != TYPE_W, x.basic);
    type.o = type.z;
    type.z = false;
    type.u = x.u && z.u;
    type.d = x.d || z.d;
    type.f = x.f && z.f;
    type.e = (x.e && z.f) || (z.e && x.f);
    return type;
}

/* d: and j:, which can skip their argument. */
static struct type skippable(struct type x, bool fits)
{
    x.basic = only_if(fits, TYPE_B);
    x.n = x.d = true;
    x.e = x.f;
    x.z = x.f = false;
    return x;
}

struct type type_of_wrapper(char letter, struct type x, bool tapscript)
{
    bool is_b = x.basic == TYPE_B;
    if (letter == 't')
        return type_of_and_v((struct type[]){x, TRUE_TYPE});
    if (letter == 'l' || letter == 'u')
        return type_of_or_i((struct type[]){x, FALSE_TYPE});
    if (letter == 'j')
        return skippable(x, is_b && x.n);
    if (letter == 'd') {
        x = skippable(x, x.basic == TYPE_V && x.z);
        x.o = true;
        x.u = tapscript; /* only there is MINIMALIF a consensus rule */
    } else if (letter == 'a' || letter == 's') {
        x.basic = only_if(is_b && (letter == 'a' || x.o), TYPE_W);
        x.z = x.o = x.n = false;
    } else if (letter == 'c') {
        x.basic = only_if(x.basic == TYPE_K, TYPE_B);
        x.u = x.s = true;
    } else if (letter == 'v') {
        x.basic = only_if(is_b, TYPE_V);
        x.d = x.u = x.e = false;
        x.f = true;
    } else {
        x.basic = only_if(is_b, TYPE_B);
        x.u = true;
    }
    return x;
}

void threshold_add(struct threshold *threshold, struct type x)
{
    threshold->mistyped |= x.basic != (threshold->count ? TYPE_W : TYPE_B) || !x.d || !x.u;
    threshold->malleable |= x.malleable || !x.e;
    threshold->locks_clash |=
        x.locks_clash || (threshold->k > 1 && clash(threshold->locks, x.locks));
    threshold->locks |= x.locks;
    threshold->count++;
    threshold->unsigned_count += !x.s;
    threshold->satisfiable_count += !x.unsatisfiable;
    if (!x.z)
        threshold->inputs += x.o ? 1 : 2;
}

struct type type_of_threshold(const struct threshold *threshold)
{
    return (struct type){
        .basic = only_if(!threshold->mistyped, TYPE_B),
        .z = threshold->inputs == 0,
        .o = threshold->inputs == 1,
        .d = true,
        .u = true,
        .s = threshold->unsigned_count < threshold->k,
        .e = !threshold->malleable && threshold->unsigned_count == 0,
        .malleable = threshold->malleable || threshold->unsigned_count > threshold->k,
        .unsatisfiable = threshold->satisfiable_count < threshold->k,
        .locks = threshold->locks,
        .locks_clash = threshold->locks_clash,
    };
}
