/* The body of a kernel. sip_lanes.c includes it once for each instruction set, having defined:
 *   KERNEL   the function's name      VECTOR   its type of 64-bit lanes
 *   TARGET   its attributes           ROTATE   a left rotation of each lane
 *   WAYS     how many vectors to interleave, since one alone would wait on its own results */

TARGET static void KERNEL(const struct sip_key *key, const struct sip_row *rows, size_t row_count,
                          size_t lanes, struct sip_row *out)
{
    const size_t width = sizeof(VECTOR) / sizeof(uint64_t);
    const VECTOR zero = {0};
    for (size_t first = 0; first < lanes; first += WAYS * width) {
        VECTOR v0[WAYS];
        VECTOR v1[WAYS];
        VECTOR v2[WAYS];
        VECTOR v3[WAYS];
        VECTOR word[WAYS];
        EACH_WAY(v0[way] = zero ^ (key->k0 ^ 0x736f6d6570736575));
        EACH_WAY(v1[way] = zero ^ (key->k1 ^ 0x646f72616e646f6d));
        EACH_WAY(v2[way] = zero ^ (key->k0 ^ 0x6c7967656e657261));
        EACH_WAY(v3[way] = zero ^ (key->k1 ^ 0x7465646279746573));
        for (size_t row = 0; row < row_count; row++) {
            EACH_WAY(memcpy(&word[way], &rows[row].lane[first + way * width], sizeof(VECTOR)));
            EACH_WAY(v3[way] ^= word[way]);
            ROUND();
            ROUND();
            EACH_WAY(v0[way] ^= word[way]);
        }
        EACH_WAY(v2[way] ^= 0xff);
        ROUND();
        ROUND();
        ROUND();
        ROUND();
        EACH_WAY(word[way] = v0[way] ^ v1[way] ^ v2[way] ^ v3[way]);
        EACH_WAY(memcpy(&out->lane[first + way * width], &word[way], sizeof(VECTOR)));
    }
}

#undef KERNEL
#undef TARGET
#undef VECTOR
#undef ROTATE
#undef WAYS
