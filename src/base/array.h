/* Growing arrays of any type. All zeros is an empty array; free(array.items) releases it. */
#pragma once

#include <stddef.h>

#define WP_ARRAY(type)                                                                             \
    struct {                                                                                       \
        __typeof__(type) *items;                                                                   \
        size_t count, capacity;                                                                    \
    }

/* Adds one zeroed item and returns it, or NULL for want of memory. Earlier items may move. */
#define WP_ARRAY_ADD(array)                                                                        \
    ((__typeof__((array).items))wp_array_add(&(array).items, &(array).count, &(array).capacity,    \
                                             sizeof(__typeof__(*(array).items))))

/* Adds an item with this value. False for want of memory. */
#define WP_ARRAY_PUSH(array, ...) WP_FILL(WP_ARRAY_ADD(array), __VA_ARGS__)
#define WP_FILL(place, ...)                                                                        \
    ({                                                                                             \
        __auto_type filled = (place);                                                              \
        if (filled)                                                                                \
            *filled = (__VA_ARGS__);                                                               \
        filled != NULL;                                                                            \
    })

/* Adds a copy of a value, and gives where it lies. NULL for want of memory. */
#define WP_ADD_COPY(array, ...)                                                                    \
    ({                                                                                             \
        __typeof__(*(array).items) value_ = (__VA_ARGS__), *added_ = WP_ARRAY_ADD(array);          \
        added_ ? (*added_ = value_, added_) : NULL;                                                \
    })

void *wp_array_add(void *items_pointer, size_t *count, size_t *capacity, size_t item_size);
