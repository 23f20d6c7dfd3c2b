#pragma once

/* How many cores this process may use: at least one. */
unsigned core_count(void);
