#pragma once

#include "unit/unit.h"

void add_coverage_cases(Suite *suite);
void add_pace_cases(Suite *suite);
void add_plan_cases(Suite *suite);
void add_unchecked_cases(Suite *suite);
