#include "compat/meric/catalogue.h"

#include <ctype.h>
#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The same in any letter case, with or without the zeros that MERIC pads its numbers with. */
static bool is_same_name(const char *one, const char *other)
{
    while (*one && *other) {
        if (isdigit((unsigned char)*one) && isdigit((unsigned char)*other)) {
            char *one_end, *other_end;
            if (strtoull(one, &one_end, 10) != strtoull(other, &other_end, 10))
                return false;
            one = one_end;
            other = other_end;
        } else if (strncasecmp(one++, other++, 1) != 0) {
            return false;
        }
    }
    return !*one && !*other;
}

static wp_meric_offer *find_or_add(wp_meric_catalogue *catalogue, const char *family,
                                   const char *label)
{
    char name[WP_MERIC_NAME_SIZE];
    snprintf(name, sizeof name, "%s:%s", family, label);
    for (char *letter = name; *letter != ':'; letter++)
        *letter = (char)(*letter >= 'a' ? *letter - 'a' + 'A' : *letter);
    for (size_t i = 0; i < catalogue->count; i++)
        if (strcmp(catalogue->items[i].names[0], name) == 0)
            return &catalogue->items[i];
    wp_meric_offer *offer = WP_ARRAY_ADD(*catalogue);
    if (offer)
        memcpy(offer->names[0], name, sizeof name);
    return offer;
}

static void add_term(wp_meric_offer *offer, size_t counter, int sign)
{
    wp_meric_term *term = offer ? WP_ARRAY_ADD(offer->terms) : NULL;
    if (term)
        *term = (wp_meric_term){counter, sign};
}

/* MERIC's name for a counter depends on its back end and on its release. */
static void add_spellings(wp_meric_offer *offer, const wp_counter *counter)
{
    static const char *const prefixes[][WP_MERIC_SPELLINGS] = {
        {"RAPL:package_", "RAPL:PCKG_", "RAPL:MSR_PKG_ENERGY_STATUS_",
         "RAPL:MSR::PKG_ENERGY_STATUS#_"},
        {"RAPL:dram_", "RAPL:RAM_", "RAPL:MSR_DRAM_ENERGY_STATUS_",
         "RAPL:MSR::DRAM_ENERGY_STATUS#_"},
        {"NVML:GPU_", "NVML:"},
        {"ROCM:", "ROCM:GPU_"},
    };
    for (size_t i = 0; i < WP_COUNT_OF(prefixes); i++) {
        size_t length = strlen(prefixes[i][0]);
        if (strncmp(offer->names[0], prefixes[i][0], length) != 0 ||
            !isdigit((unsigned char)offer->names[0][length]))
            continue;
        for (size_t k = 1; k < WP_MERIC_SPELLINGS && prefixes[i][k]; k++)
            snprintf(offer->names[k], WP_MERIC_NAME_SIZE, "%s%ld", prefixes[i][k],
                     strtol(offer->names[0] + length, NULL, 10));
    }
    if (counter->part == WP_PART_CORE && strcmp(counter->sensor->family, "rapl") == 0)
        snprintf(offer->names[1], WP_MERIC_NAME_SIZE, "RAPL:MSR_CORE_ENERGY_STATUS_%d",
                 counter->cpu);
}

/* Grace Hopper has no rail for its GPU, which is what the module uses besides the processor. */
static void add_superchip_gpu(wp_meric_catalogue *catalogue, const wp_sensors *sensors,
                              size_t module)
{
    static const char prefix[] = "Module";
    const char *label = sensors->counters.items[module].label;
    if (strncmp(label, prefix, strlen(prefix)) != 0)
        return;
    char grace[WP_COUNTER_NAME_SIZE], gpu[WP_COUNTER_NAME_SIZE];
    snprintf(grace, sizeof grace, "Grace%s", label + strlen(prefix));
    snprintf(gpu, sizeof gpu, "GPU%s", label + strlen(prefix));
    for (size_t i = 0; i < sensors->counters.count; i++) {
        if (strcmp(sensors->counters.items[i].label, grace) != 0)
            continue;
        wp_meric_offer *offer = find_or_add(catalogue, "hwmon", gpu);
        add_term(offer, module, 1);
        add_term(offer, i, -1);
    }
}

static void add_to_total(wp_meric_catalogue *catalogue, const char *family, size_t counter)
{
    wp_meric_offer *total = find_or_add(catalogue, family, "TOTAL");
    add_term(total, counter, 1);
    if (total)
        total->is_total = true;
}

void wp_meric_catalogue_make(wp_meric_catalogue *catalogue, const wp_sensors *sensors)
{
    for (size_t i = 0; i < sensors->counters.count; i++) {
        const wp_counter *counter = &sensors->counters.items[i];
        if (!*counter->label || counter->failure)
            continue;
        /* The dies of one package have one label, and add up. */
        wp_meric_offer *offer = find_or_add(catalogue, counter->sensor->family, counter->label);
        add_term(offer, i, 1);
        if (offer)
            add_spellings(offer, counter);
        add_superchip_gpu(catalogue, sensors, i);
    }
    for (size_t i = 0; i < sensors->counters.count; i++) {
        const wp_counter *counter = &sensors->counters.items[i];
        if (wp_sensors_adds_up(sensors, counter, counter->sensor->family))
            add_to_total(catalogue, counter->sensor->family, i);
        if (wp_sensors_adds_up(sensors, counter, NULL))
            add_to_total(catalogue, "total", i);
    }
    find_or_add(catalogue, "model", "estimate");
}

void wp_meric_catalogue_release(wp_meric_catalogue *catalogue)
{
    for (size_t i = 0; i < catalogue->count; i++)
        free(catalogue->items[i].terms.items);
    free(catalogue->items);
    *catalogue = (wp_meric_catalogue){0};
}

const char *wp_meric_match(const wp_meric_offer *offer, const char *token)
{
    for (size_t k = 0; k < WP_MERIC_SPELLINGS; k++)
        if (*offer->names[k] && is_same_name(offer->names[k], token))
            return offer->names[k];
    /* A wildcard takes neither the model nor a total, so that nothing comes twice unasked. */
    bool takes_totals = strcasestr(token, ":TOTAL") != NULL;
    for (size_t k = 0; k < WP_MERIC_SPELLINGS && offer->terms.count; k++)
        if (*offer->names[k] && offer->is_total == takes_totals &&
            fnmatch(token, offer->names[k], FNM_CASEFOLD) == 0)
            return offer->names[k];
    return NULL;
}
