/* As much of Score-P's substrate interface as this plugin uses. It is the same from 6.0 to 9. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    /* Version 3 only added arguments to events that are not used here. */
    WP_SUBSTRATE_VERSION = 2,
    WP_HANDLE_TYPE_REGION = 11,
    WP_PARADIGM_COMPILER = 2,
    WP_RECORDING_ON = 0,
    WP_REQUIRES_DIRECTORY = 0,
    WP_EVENT_ENTER_REGION = 4,
    WP_EVENT_EXIT_REGION = 5
};

/* In a function's handle variable, this keeps the code from calling Score-P. */
#define WP_FILTERED_HANDLE UINT32_MAX

typedef void wp_region_event(void *location, uint64_t ticks, uint32_t region, uint64_t *metrics);

typedef struct {
    const char *(*experiment_directory)(void);
    int (*process_count)(void);
    int (*rank)(void);
    void *unused[30];
    const char *(*region_name)(uint32_t region);
    const char *(*region_symbol)(uint32_t region);
    void *unused_of_regions[4];
    int (*region_paradigm)(uint32_t region);
} wp_substrate_callbacks;

typedef struct {
    uint32_t version;
    int (*init)(void);
    void *unused[8];
    void (*write_data)(void);
    void *unused_of_tasks[2];
    void (*new_definition)(uint32_t handle, int type);
    uint32_t (*get_events)(int mode, wp_region_event ***table);
    void (*set_callbacks)(const wp_substrate_callbacks *callbacks, size_t size);
    bool (*get_requirement)(int flag);
    void *undeclared[100];
} wp_substrate_info;

_Static_assert(offsetof(wp_substrate_callbacks, region_name) == 264 &&
                   offsetof(wp_substrate_callbacks, region_paradigm) == 312 &&
                   offsetof(wp_substrate_info, write_data) == 80 &&
                   sizeof(wp_substrate_info) == 936,
               "Score-P fixes these layouts");
