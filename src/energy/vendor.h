/* Vendors' libraries, which are loaded at run time so that a build needs none of them. */
#pragma once

#include "energy/source.h"

/* The first of the files that loads. It is never unloaded. NULL, and an obstacle, if none does. */
void *wp_vendor_load(wp_sensors *sensors, const char *const *files, size_t count);

/* A function to look up, and the pointer that is to hold it. */
typedef struct {
    const char *name;
    void *pointer;
    bool optional;
} wp_vendor_symbol;

/* False, and an obstacle, if the library lacks one that is not optional. */
bool wp_vendor_bind(wp_sensors *sensors, void *library, const wp_vendor_symbol *symbols,
                    size_t count);
