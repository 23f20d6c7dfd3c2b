/* Heap memory. These never return NULL: running out of memory aborts, which is safe because
 * the store only ever holds whole transactions. Release every result with free(). */
#pragma once

#include <stddef.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define MIN_OF(a, b) ((a) < (b) ? (a) : (b))
#define MAX_OF(a, b) ((a) > (b) ? (a) : (b))
#define PRINTF_LIKE(text, first) __attribute__((format(printf, text, first)))
#define NEVER_NULL __attribute__((returns_nonnull, warn_unused_result))

NEVER_NULL void *xmalloc(size_t size);
NEVER_NULL void *xcalloc(size_t count, size_t size);
NEVER_NULL void *xreallocarray(void *memory, size_t count, size_t size);
NEVER_NULL void *xmemdup(const void *source, size_t size);
NEVER_NULL char *xstrdup(const char *text);
NEVER_NULL PRINTF_LIKE(1, 2) char *xformat(const char *format, ...);

/* Returns `array`, moved if need be, with room for `count` + 1 elements. New room is not zeroed. */
NEVER_NULL void *array_room(void *array, size_t count, size_t *capacity, size_t element_size);

/* A growing array. Zeroed is empty; free() its `at`. Appending may move the elements. */
#define ARRAY_OF(type)   \
    struct {             \
        type *at;        \
        size_t count;    \
        size_t capacity; \
    }
#define ARRAY_PUSH(array, ...)                                                                \
    do {                                                                                      \
        (array)->at =                                                                         \
            array_room((array)->at, (array)->count, &(array)->capacity, sizeof *(array)->at); \
        (array)->at[(array)->count] = (__VA_ARGS__);                                          \
        (array)->count++;                                                                     \
    } while (0)
