/* What the LIKWID reader is asked and answers, one packet each, on the socket that is its input. */
#pragma once

#include <stdint.h>

typedef struct {
    int32_t cpu;
    char domain[12]; /* as LIKWID names it: "PKG" or "DRAM" */
} wp_likwid_question;

typedef struct {
    wp_likwid_question question;
    int32_t failure; /* an errno value */
    int64_t energy_uj, range_uj;
} wp_likwid_answer;
