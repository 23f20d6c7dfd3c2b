#include "unit/unit.h"

#include "spv/base/alloc.h"
#include "spv/base/hex.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

TCase *new_case(Suite *suite, const char *name)
{
    TCase *tests = tcase_create(name);
    tcase_set_timeout(tests, 300);
    suite_add_tcase(suite, tests);
    return tests;
}

TCase *new_data_case(Suite *suite, const char *name)
{
    const char *folder = getenv("SPVD_TEST_DATA");
    if (folder && access(folder, R_OK) == 0)
        return new_case(suite, name);
    printf("skipped: %s: SPVD_TEST_DATA names no folder of test data\n", name);
    return NULL;
}

char *data_path(const char *name)
{
    return xformat("%s/%s", getenv("SPVD_TEST_DATA"), name);
}

struct buf data_read(const char *name)
{
    char *path = data_path(name);
    FILE *file = fopen(path, "rb");
    ck_assert_msg(file, "cannot open %s", path);
    struct buf content = {0};
    uint8_t piece[1 << 16];
    for (size_t size; (size = fread(piece, 1, sizeof piece, file)) > 0;)
        buf_put(&content, piece, size);
    fclose(file);
    free(path);
    return content;
}

struct buf from_hex(const char *hex)
{
    struct buf bytes = {0};
    ck_assert_msg(hex_read(hex, strlen(hex), &bytes), "not hex: %s", hex);
    return bytes;
}

int main(void)
{
    Suite *suite = suite_create(program_invocation_short_name);
    add_cases(suite);
    fflush(stdout);
    SRunner *runner = srunner_create(suite);
    srunner_run_all(runner, CK_ENV);
    int failed = srunner_ntests_failed(runner);
    srunner_free(runner);
    return failed ? EXIT_FAILURE : EXIT_SUCCESS;
}
