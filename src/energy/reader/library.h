/* Vendors' libraries, which are loaded at run time so that a build needs none of them. */
#pragma once

#include "energy/sensors/source.h"

/* Each starts its library and adds its counters, or else an obstacle. */
void wp_likwid_open(wp_sensors *sensors, void *library);
void wp_nvml_open(wp_sensors *sensors, void *library);
void wp_rocm_smi_open(wp_sensors *sensors, void *library);
void wp_amd_smi_open(wp_sensors *sensors, void *library);
void wp_hdeem_open(wp_sensors *sensors, void *library);

/* The first that loads of a list that ends in NULL. NULL, and an obstacle, if none does. */
void *wp_vendor_load(wp_sensors *sensors, char *const *files);

/* A function to look up, and the pointer that is to hold it. */
typedef struct {
    const char *name;
    void *pointer;
    bool optional;
} wp_vendor_symbol;

/* False, and an obstacle, if the library lacks one that is not optional. */
bool wp_vendor_bind(wp_sensors *sensors, void *library, const wp_vendor_symbol *symbols,
                    size_t count);
