#include "spv/bitcoin/sip_lanes.h"

#include "spv/base/alloc.h"

void sip_rows_put(struct sip_row *rows, size_t lane, struct span message)
{
    size_t whole = message.size / 8;
    for (size_t row = 0; row < whole; row++)
        rows[row].lane[lane] = load_u64(message.data + 8 * row);
    uint64_t last = (uint64_t)message.size << 56;
    for (size_t at = 8 * whole; at < message.size; at++)
        last |= (uint64_t)message.data[at] << at % 8 * 8;
    rows[whole].lane[lane] = last;
}

#define SHIFT_ROTATE(v, bits) ((v) << (bits) | (v) >> (64 - (bits)))
#define EACH_WAY(step) _Pragma("GCC unroll 4") for (size_t way = 0; way < WAYS; way++)(step)
#define MIX(a, b, bits) \
    EACH_WAY(((a)[way] += (b)[way], (b)[way] = ROTATE((b)[way], bits) ^ (a)[way]))
#define ROUND()                              \
    MIX(v0, v1, 13);                         \
    MIX(v2, v3, 16);                         \
    EACH_WAY(v0[way] = ROTATE(v0[way], 32)); \
    MIX(v2, v1, 17);                         \
    MIX(v0, v3, 21);                         \
    EACH_WAY(v2[way] = ROTATE(v2[way], 32))

#define KERNEL hash_portable
#define TARGET
#define VECTOR uint64_t
#define ROTATE SHIFT_ROTATE
#define WAYS 2
#include "sip_kernel.h"

#ifdef __x86_64__
#include <immintrin.h>

typedef uint64_t four_lanes __attribute__((vector_size(32)));
typedef uint64_t eight_lanes __attribute__((vector_size(64)));

/* AVX2 has no rotation, but one by whole bytes is a single shuffle. */
__attribute__((target("avx2"))) static inline four_lanes rotate_avx2(four_lanes v, int bits)
{
    const four_lanes by_16 = {0x0504030201000706, 0x0d0c0b0a09080f0e, 0x0504030201000706,
                              0x0d0c0b0a09080f0e};
    if (bits == 16)
        return (four_lanes)_mm256_shuffle_epi8((__m256i)v, (__m256i)by_16);
    if (bits == 32)
        return (four_lanes)_mm256_shuffle_epi32((__m256i)v, _MM_SHUFFLE(2, 3, 0, 1));
    return SHIFT_ROTATE(v, bits);
}

#define KERNEL hash_avx2
#define TARGET __attribute__((target("avx2")))
#define VECTOR four_lanes
#define ROTATE rotate_avx2
#define WAYS 4
#include "sip_kernel.h"

#define KERNEL hash_avx512
#define TARGET __attribute__((target("avx512f")))
#define VECTOR eight_lanes
#define ROTATE(v, bits) ((eight_lanes)_mm512_rol_epi64((__m512i)(v), bits))
#define WAYS 4
#include "sip_kernel.h"
#endif

const struct sip_kernel *sip_kernel_at(size_t index)
{
    static const struct sip_kernel kernels[] = {
#ifdef __x86_64__
        {"avx512", hash_avx512},
        {"avx2", hash_avx2},
#endif
        {"portable", hash_portable},
    };
#ifdef __x86_64__
    if (!__builtin_cpu_supports("avx2"))
        index += 2;
    else if (!__builtin_cpu_supports("avx512f"))
        index += 1;
#endif
    return index < COUNT_OF(kernels) ? &kernels[index] : NULL;
}
