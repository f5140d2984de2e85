/* The sampled call stacks of a run, by function. All times are useful thread-seconds. */
#pragma once

#include "base/array.h"
#include "base/map.h"
#include "format/results/record.h"

typedef struct {
    const char *file;
    int64_t line;
    double seconds;
} wp_hot_line;

enum { WP_HOT_LINES = 5 };

/* What time in a function goes on. The third is any other time in the kernel or off the CPU. */
typedef enum { WP_DOING_WORK, WP_DOING_IO, WP_DOING_KERNEL, WP_DOING_SLEEP, WP_DOINGS } wp_doing;

typedef struct {
    const char *name;   /* never empty; says so itself if it is only the nearest symbol */
    const char *module; /* this and the next are empty if they are not known */
    const char *file;
    int64_t line;                    /* its hottest, or 0 */
    bool is_nearest;                 /* no symbol holds its code */
    bool is_inlined;                 /* wherever it was seen */
    bool is_stand_in;                /* for time without a stack, or frames that are missing */
    wp_hot_line lines[WP_HOT_LINES]; /* the hottest first; unused ones have line 0 */
    double seconds, inclusive_seconds, joules, inclusive_joules;
    double kind_seconds[WP_TIME_KINDS]; /* the parts of its inclusive time */
    double path_seconds, excess_seconds, excess_joules;

    const char *symbol;        /* the name, without what it says of being the nearest */
    wp_hot_line heaviest_call; /* the line whose callees take the most time */
    double own_path_seconds;   /* the part of path_seconds that is in none of its callees */
    double counted_seconds;    /* its inclusive time on the threads that are in the factors */
    uint64_t path_tick;        /* one on the critical path that has a sample of it, or 0 */

    /* Private. */
    int stand_in;     /* WP_FRAME_*, if it is one */
    const char *unit; /* the compiled file that it was first seen in */
    bool was_inlined, was_called;
    size_t open_calls;
    double path_depth; /* of its calls, each times its seconds on the path */
} wp_hotspot;

/* A function as it was called by one chain of others. The figures are its own, not its callees'. */
typedef struct {
    size_t caller; /* an index below its own, or WP_NO_CALLER */
    const wp_hotspot *function;
    double seconds, joules, path_seconds;
} wp_stack_node;

#define WP_NO_CALLER SIZE_MAX

/* Who ran the code that the others waited for. */
typedef enum {
    WP_RAN_ON_ONE_RANK,
    WP_RAN_IN_TURNS,      /* on one rank after another */
    WP_RAN_SERIALLY,      /* outside any parallel region, on a rank with several threads */
    WP_RAN_ON_ONE_THREAD, /* of a team */
} wp_runner;

enum { WP_VERDICT_PARTS = 3 };

/* A caller whose excess lies in several functions below it. */
typedef struct {
    const wp_hotspot *caller;
    const wp_hotspot *parts[WP_VERDICT_PARTS]; /* the largest first */
    size_t count;                              /* 0 if it is not spread */
    double seconds;                            /* that balancing all of it can save */
} wp_spread;

/* The code that it would pay most to balance. */
typedef struct {
    const wp_hotspot *function; /* NULL if there is no verdict */
    wp_hot_line line;           /* of the function, with the most excess; 0 if none is known */
    bool lacks_samples;         /* which is why there is none, though much time was lost */
    wp_runner runner;
    wp_doing doing;
    int64_t rank; /* -1 if no one rank is to blame */
    double seconds, joules;
    wp_spread spread; /* the function is its caller, or the first of its parts */
} wp_verdict;

/* All zeros is empty. */
typedef struct {
    bool has_stacks, has_joules, has_path;
    WP_ARRAY(wp_hotspot *) hotspots; /* the most seconds of its own first */
    WP_ARRAY(wp_stack_node) tree;    /* no two have the same caller and function */

    const char *engine; /* "mixed" if the ranks had several */
    size_t sampled_ranks, path_samples;
    double samples;
    double seconds, kind_seconds[WP_TIME_KINDS], cut_seconds, unsampled_seconds;
    bool has_excess_joules;
    wp_verdict verdict;

    /* Private. */
    wp_map by_name;
} wp_profile;

void wp_profile_release(wp_profile *profile);
