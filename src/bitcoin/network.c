#include "spv/bitcoin/network.h"

#include "checkpoints.h"
#include "spv/base/alloc.h"

#include <string.h>

static const struct dns_seed main_seeds[] = {
    {.name = "seed.bitcoin.sipa.be", .filters_bloom = true},
    {.name = "dnsseed.bluematt.me"},
    {.name = "seed.bitcoin.jonasschnelli.ch", .filters_bloom = true},
    {.name = "seed.btc.petertodd.net", .filters_bloom = true},
    {.name = "seed.bitcoin.sprovoost.nl"},
    {.name = "dnsseed.emzy.de"},
    {.name = "seed.bitcoin.wiz.biz"},
    {.name = "seed.mainnet.achownodes.xyz", .filters_bloom = true, .filters_compact = true},
};

static const struct dns_seed testnet3_seeds[] = {
    {.name = "testnet-seed.bitcoin.jonasschnelli.ch"},
    {.name = "seed.tbtc.petertodd.net"},
    {.name = "seed.testnet.bitcoin.sprovoost.nl"},
    {.name = "testnet-seed.bluematt.me"},
    {.name = "seed.testnet.achownodes.xyz", .filters_bloom = true, .filters_compact = true},
};

static const struct dns_seed testnet4_seeds[] = {
    {.name = "seed.testnet4.bitcoin.sprovoost.nl"},
    {.name = "seed.testnet4.wiz.biz"},
};

static const struct dns_seed signet_seeds[] = {
    {.name = "seed.signet.bitcoin.sprovoost.nl"},
    {.name = "seed.signet.achownodes.xyz", .filters_bloom = true, .filters_compact = true},
};

#define LIMIT_224_BITS "00000000ffffffffffffffffffffffffffffffffffffffffffffffffffffffff"
#define CHECKPOINTS(table) .checkpoints = (table), .checkpoint_count = COUNT_OF(table)
#define SEEDS(table) .seeds = (table), .seed_count = COUNT_OF(table)
#define TEST_ADDRESSES(prefix) \
    .p2pkh_prefix = 0x6f, .p2sh_prefix = 0xc4, .bech32_prefix = (prefix), .test_keys = true
#define SOFT_FORKS_FROM_START \
    .bip34_height = 1, .bip66_height = 1, .bip65_height = 1, .segwit_height = 1

static const struct network networks[] = {
    {
        .name = "main",
        .magic = {0xf9, 0xbe, 0xb4, 0xd9},
        .port = 8333,
        .pow_limit = LIMIT_224_BITS,
        .bip34_height = 227931,
        .bip66_height = 363725,
        .bip65_height = 388381,
        .segwit_height = 481824,
        CHECKPOINTS(main_checkpoints),
        .pinned_height = 938343,
        .pinned_hash = "00000000000000000000ccebd6d74d9194d8dcdc1d177c478e094bfad51ba5ac",
        .minimum_work = "1128750f82f4c366153a3a030",
        .p2pkh_prefix = 0x00,
        .p2sh_prefix = 0x05,
        .bech32_prefix = "bc",
        SEEDS(main_seeds),
    },
    {
        .name = "testnet3",
        .magic = {0x0b, 0x11, 0x09, 0x07},
        .port = 18333,
        .pow_limit = LIMIT_224_BITS,
        .easy_after_gap = true,
        .bip34_height = 21111,
        .bip66_height = 330776,
        .bip65_height = 581885,
        .segwit_height = 834624,
        CHECKPOINTS(testnet3_checkpoints),
        .pinned_height = 4842348,
        .pinned_hash = "000000007a61e4230b28ac5cb6b5e5a0130de37ac1faf2f8987d2fa6505b67f4",
        .minimum_work = "17dde1c649f3708d14b6",
        TEST_ADDRESSES("tb"),
        SEEDS(testnet3_seeds),
    },
    {
        .name = "testnet4",
        .magic = {0x1c, 0x16, 0x3f, 0x28},
        .port = 48333,
        .pow_limit = LIMIT_224_BITS,
        .easy_after_gap = true,
        .bip94 = true,
        SOFT_FORKS_FROM_START,
        CHECKPOINTS(testnet4_checkpoints),
        .pinned_height = 123613,
        .pinned_hash = "0000000002368b1e4ee27e2e85676ae6f9f9e69579b29093e9a82c170bf7cf8a",
        .minimum_work = "9a0fe15d0177d086304",
        TEST_ADDRESSES("tb"),
        SEEDS(testnet4_seeds),
    },
    {
        .name = "signet",
        .magic = {0x0a, 0x03, 0xcf, 0x40},
        .port = 38333,
        .pow_limit = "00000377ae000000000000000000000000000000000000000000000000000000",
        SOFT_FORKS_FROM_START,
        CHECKPOINTS(signet_checkpoints),
        .pinned_height = 293175,
        .pinned_hash = "00000008414aab61092ef93f1aacc54cf9e9f16af29ddad493b908a01ff5c329",
        .minimum_work = "b463ea0a4b8",
        TEST_ADDRESSES("tb"),
        SEEDS(signet_seeds),
    },
    {
        .name = "regtest",
        .magic = {0xfa, 0xbf, 0xb5, 0xda},
        .port = 18444,
        .pow_limit = "7fffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffff",
        .fixed_difficulty = true,
        SOFT_FORKS_FROM_START,
        CHECKPOINTS(regtest_checkpoints),
        .minimum_work = "0",
        TEST_ADDRESSES("bcrt"),
        .private_peers = true,
    },
};

const struct network *network_at(size_t index)
{
    return index < COUNT_OF(networks) ? &networks[index] : NULL;
}

const struct network *network_named(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(networks); i++) {
        if (strcmp(networks[i].name, name) == 0)
            return &networks[i];
    }
    return NULL;
}

/* Estimates of the average block from a height on, each network's newest first. */
static const struct era {
    const char *network;
    uint32_t height;
    uint32_t block_bytes;
} eras[] = {
    {"main", 770000, 1650000}, {"main", 600000, 1180000}, {"main", 480000, 950000},
    {"main", 400000, 870000},  {"main", 300000, 400000},  {"main", 180000, 140000},
    {"main", 120000, 22000},   {"main", 0, 1000},         {"testnet3", 2500000, 75000},
    {"testnet3", 0, 12000},    {"testnet4", 0, 150000},   {"signet", 180000, 150000},
    {"signet", 0, 5000},
};

enum { EMPTY_BLOCK_BYTES = 250 };

uint64_t network_block_bytes(const struct network *network, uint32_t first, uint32_t last)
{
    uint64_t bytes = 0;
    uint64_t end = (uint64_t)last + 1;
    for (size_t i = 0; i < COUNT_OF(eras); i++) {
        uint32_t start = MAX_OF(first, eras[i].height);
        if (start < end && strcmp(eras[i].network, network->name) == 0) {
            bytes += (end - start) * eras[i].block_bytes;
            end = start;
        }
    }
    return first < end ? bytes + (end - first) * EMPTY_BLOCK_BYTES : bytes;
}
