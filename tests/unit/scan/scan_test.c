#include "scan_test.h"

void add_cases(Suite *suite)
{
    add_coverage_cases(suite);
    add_pace_cases(suite);
    add_plan_cases(suite);
    add_unchecked_cases(suite);
}
