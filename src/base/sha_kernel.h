/* SHA-256 with a message in each lane of a vector. hash_kernels.c includes this once for each
 * instruction set, having defined:
 *   NAMED    makes a name its own      VECTOR   its type of 32-bit lanes
 *   TARGET   the functions' attributes
 * and the functions NAMED(zip), which deals two vectors' lanes out in turn, and NAMED(swap_bytes).
 */

#define WIDTH (sizeof(VECTOR) / sizeof(uint32_t))

/* Rows become columns, whether the matrix is square or not. */
TARGET INLINE void NAMED(transpose)(VECTOR *rows, size_t count)
{
#pragma GCC unroll 64
    for (size_t step = 0; step < (size_t)__builtin_ctzl(count); step++) {
        VECTOR zipped[WIDTH];
#pragma GCC unroll 64
        for (size_t i = 0; i < count / 2; i++)
            NAMED(zip)(rows[i], rows[i + count / 2], zipped + 2 * i);
#pragma GCC unroll 64
        for (size_t i = 0; i < count; i++)
            rows[i] = zipped[i];
    }
}

TARGET INLINE void NAMED(compress)(VECTOR state[8], VECTOR w[16])
{
    VECTOR v[8];
#pragma GCC unroll 64
    for (size_t i = 0; i < 8; i++)
        v[i] = state[i];
#pragma GCC unroll 64
    for (size_t t = 0; t < 64; t++) {
        if (t >= 16) {
            const VECTOR far = w[(t + 1) % 16];
            const VECTOR near = w[(t + 14) % 16];
            w[t % 16] += (ROTATE(far, 7) ^ ROTATE(far, 18) ^ far >> 3) + w[(t + 9) % 16] +
                         (ROTATE(near, 17) ^ ROTATE(near, 19) ^ near >> 10);
        }
        /* The eight words stay in place, and their names move round. */
        const VECTOR a = v[-t % 8];
        const VECTOR b = v[(1 - t) % 8];
        const VECTOR c = v[(2 - t) % 8];
        const VECTOR e = v[(4 - t) % 8];
        const VECTOR f = v[(5 - t) % 8];
        const VECTOR g = v[(6 - t) % 8];
        const VECTOR sum = v[(7 - t) % 8] + w[t % 16] + ROUND_CONSTANTS[t] + (g ^ (e & (f ^ g))) +
                           (ROTATE(e, 6) ^ ROTATE(e, 11) ^ ROTATE(e, 25));
        v[(3 - t) % 8] += sum;
        v[(7 - t) % 8] =
            sum + (b ^ ((a ^ b) & (b ^ c))) + (ROTATE(a, 2) ^ ROTATE(a, 13) ^ ROTATE(a, 22));
    }
#pragma GCC unroll 64
    for (size_t i = 0; i < 8; i++)
        state[i] += v[i];
}

TARGET INLINE void NAMED(load)(VECTOR w[16], const uint8_t *block, size_t stride)
{
#pragma GCC unroll 64
    for (size_t i = 0; i < 16; i++) {
        memcpy(&w[i], block + i % WIDTH * stride + i / WIDTH * sizeof(VECTOR), sizeof(VECTOR));
        w[i] = NAMED(swap_bytes)(w[i]);
    }
#pragma GCC unroll 64
    for (size_t i = 0; i < 16; i += WIDTH)
        NAMED(transpose)(w + i, WIDTH);
}

TARGET static void NAMED(hash)(const uint8_t *messages, size_t blocks, size_t count,
                               struct hash *digests)
{
    const size_t stride = blocks * HASH_BLOCK_SIZE;
    const VECTOR zero = {0};
    for (size_t lane = 0; lane < count; lane += WIDTH) {
        VECTOR state[8];
        VECTOR w[16];
#pragma GCC unroll 64
        for (size_t i = 0; i < 8; i++)
            state[i] = zero + INITIAL_STATE[i];
        for (size_t block = 0; block <= blocks; block++) {
            if (block < blocks) {
                NAMED(load)(w, messages + lane * stride + block * HASH_BLOCK_SIZE, stride);
            } else {
#pragma GCC unroll 64
                for (size_t i = 0; i < 8; i++) {
                    w[i] = state[i];
                    w[i + 8] = zero + DIGEST_PADDING[i];
                    state[i] = zero + INITIAL_STATE[i];
                }
            }
            NAMED(compress)(state, w);
        }
        NAMED(transpose)(state, 8);
#pragma GCC unroll 64
        for (size_t i = 0; i < 8; i++) {
            const VECTOR words = NAMED(swap_bytes)(state[i]);
            memcpy(digests + lane + i * WIDTH / 8, &words, sizeof words);
        }
    }
}

#undef NAMED
#undef TARGET
#undef VECTOR
#undef WIDTH
