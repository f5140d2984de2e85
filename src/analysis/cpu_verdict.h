/* Judges the waiting for CPUs, and puts it in words that the text, the JSON and the page share. */
#pragma once

#include "analysis/parts/words.h"
#include "analysis/summary.h"

/* Once the ladders are built. */
void wp_judge_cpu_wait(wp_summary *summary);

typedef struct {
    const char *key, *meaning, *advice;
} wp_cpu_wait_words;

/* These are for a wait that is notable. */
const wp_cpu_wait_words *wp_cpu_wait_words_of(const wp_summary *summary);
/* How long the threads waited, and then where and for whom. */
wp_sentence wp_say_cpu_wait(const wp_summary *summary);
