/*
 * The energy of one node: reads its counters, and attributes the job's part of their joules to its
 * threads. The estimate from CPU time runs alongside, and stands in if no counter of the job's
 * packages moves. One thread at a time may use a meter.
 */
#pragma once

#include "energy/gauge.h"
#include "energy/gpus/gpu_use.h"
#include "energy/power_model.h"
#include "energy/sensors/list.h"
#include "energy/sharing/neighbours.h"
#include "model/basis.h"
#include "model/cpu_power.h"
#include "model/history.h"
#include "settings/settings.h"

typedef struct {
    size_t process;        /* an index into wp_activity.cpu_ns */
    wp_packages packages;  /* where it is now */
    int64_t useful_ns;     /* so far */
    int64_t stopped_ns;    /* so far: for how long its rank was not being measured */
    bool finished;         /* its rank has ended, and waits for the others */
    bool is_bound;         /* to one core; needed only if the meter has a core_period_ns */
    int core;              /* as its first CPU */
    double core_shortfall; /* the part of a core that it lacks, for sharing CPUs with others */
} wp_activity_thread;

/* The job at one moment. Threads keep their places; new ones are added at the end. */
typedef struct {
    int64_t now_ns; /* since the first sample */
    const wp_activity_thread *threads;
    size_t thread_count;
    const int64_t *cpu_ns;  /* of each process, since the first sample */
    bool is_last;           /* counters that are read seldom are read now */
    const wp_cpus *allowed; /* to any thread; needed only to watch neighbours, and for SMT */
    bool lacks_cpu_ns;      /* they are those of an earlier sample */
} wp_activity;

typedef struct {
    wp_gauge gauge;
    wp_account account;
    int64_t read_ns;
    double open_j, open_shared_j; /* in the present period: all, and with threads under it */
    double charged_j;             /* the job's part, in the periods before */
} wp_metered_counter;

/* One core's latest interval, while it is being shared out. */
typedef struct {
    double joules;
    wp_packages packages;
    size_t owners; /* the threads that are bound to it */
} wp_metered_core;

typedef struct {
    int64_t cpu_ns;
    double cores; /* that its threads hold */
    bool shares_cpus;
    double busy_ns, idle_ns, joules; /* in the latest interval */
    wp_account account;
} wp_metered_process;

typedef struct {
    double useful_j, waiting_j;
} wp_thread_energy;

typedef struct {
    wp_activity_thread activity; /* at the last sample */
    int64_t standby_ns;
    size_t process_share; /* its place in its process's account */
} wp_metered_thread;

/* What a source has told of the whole node, from the first sample to the last. */
typedef struct {
    char name[WP_COUNTER_NAME_SIZE];
    double seen_j, charged_j;
    bool includes_gpus;
    const wp_counter *counter; /* if that is the source */
    double processor_j;        /* charged_j without GPUs; set by wp_meter_finish */
} wp_node_total;

typedef struct {
    wp_sensors sensors;
    wp_gpu_use *gpus; /* may be NULL; it goes with the sensors */
    wp_power_model model;
    wp_cpu_power power;
    wp_metered_counter *counters;    /* in the order of sensors.counters */
    WP_ARRAY(size_t) shared;         /* which of them threads have shares in; never a core's */
    WP_ARRAY(wp_metered_core) cores; /* by first CPU, up to the last that has a counter */
    wp_metered_process *processes;
    size_t process_count;
    WP_ARRAY(wp_metered_thread) threads;
    wp_progress progress; /* of the node: it is stopped for as long as its least stopped rank */
    wp_packages occupied;
    bool sampled;
    bool is_about_to_save; /* the latest sample was one with `is_last` */
    bool reads_only_ends;  /* there is no thread to sample in between; the caller sets it */
    int64_t now_ns;
    int64_t core_period_ns, cores_read_ns; /* the first is 0 without counters for single cores */
    int64_t busy_before_ns[WP_MAX_PACKAGES];
    bool misses_processes; /* the caller sets this if some of the command's were out of sight */
    bool exhausted;        /* memory ran out, and the figures are void */

    /* The counted energy, by the sensors and by the estimate: at the last sample, and over time. */
    double sensed_j, estimated_j;
    wp_curve sensed_course, estimated_course;

    /* The job's part of the node is worked out for one period after another. */
    wp_neighbours *neighbours; /* without them, all is the job's */
    int64_t period_ns, cpu_ns; /* when the present one began, and the job's CPU time then */
    wp_curve node_part;        /* its joules are seconds of the whole node */
    /* Threads get the last period's part of a counter, since that of this one is not yet known. */
    double credited_j, due_j;

    /* Whatever the markers. */
    wp_cpu_reach reach;
    double surplus_cpu_ns;
    double model_j, busy_core_seconds, held_core_seconds;

    /* For a source that tells its energy only afterwards. */
    bool keeps_history;
    wp_history history;
    int64_t origin_ns; /* CLOCK_MONOTONIC at the first sample; the caller sets it */
    struct {
        wp_curve curve; /* the job's part */
        wp_account account;
        int64_t gap_ns;
    } adopted;
    wp_node_total total;

    /* The run's elapsed time, if the caller knows it by wp_meter_finish; otherwise the node's. */
    int64_t elapsed_ns;

    /* Set by wp_meter_finish. */
    wp_energy_basis_kind basis;
    bool has_coarse_total; /* a counter of the node would have served a longer run */
    double scale;          /* what turns the joules of that source's accounts into the results */
    int64_t others_cpu_ns; /* of other programs, on the job's packages */
} wp_meter;

/* NULL for want of memory. The measurement begins with the first sample. */
wp_meter *wp_meter_open(const wp_settings *settings, size_t process_count);
/* The same, with the GPUs of other ranks too (gpu_readers.h), unless `gpu_listener` is -1. */
wp_meter *wp_meter_open_for_ranks(const wp_settings *settings, size_t process_count,
                                  int gpu_listener);
/* Before that, to charge the job only its part. See wp_claim for `run` and `job`. */
void wp_meter_watch_neighbours(wp_meter *meter, const char *sysfs, uint64_t run, uint64_t job);
void wp_meter_sample(wp_meter *meter, const wp_activity *activity);
/* After the last sample: makes a metric the node's energy. False if it is empty. */
bool wp_meter_adopt(wp_meter *meter, const char *name, const wp_curve *whole);
/* Or: tells what the node has used since the first sample. It serves where no counter has. */
void wp_meter_take_total(wp_meter *meter, const char *source, double joules, bool includes_gpus);
/* Call once, after those. */
void wp_meter_finish(wp_meter *meter);
void wp_meter_close(wp_meter *meter);

/*
 * What wp_meter_finish would make of the meter now, while it goes on. The copy is for reading until
 * the next sample. NULL for want of memory.
 */
wp_meter *wp_meter_finish_copy(const wp_meter *meter);
void wp_meter_free_copy(wp_meter *copy);

/*
 * A thread's joules so far, by the sensors and by the estimate; zeros for an unknown thread. Valid
 * after every sample. They fall when a thread that starts late takes its part of the past.
 */
wp_thread_energy wp_meter_sensed(const wp_meter *meter, size_t thread);
wp_thread_energy wp_meter_estimated(const wp_meter *meter, size_t thread);

/* After wp_meter_finish: the thread's joules by the source that holds. */
wp_thread_energy wp_meter_result(const wp_meter *meter, size_t thread);

/* Whether the counter belongs to a package that has held a thread of the job. */
static inline bool wp_meter_counts(const wp_meter *meter, const wp_counter *counter)
{
    return meter->basis != WP_BASIS_METRIC && wp_counter_covers(counter, meter->occupied);
}

/* Whether it has a readable counter of packages or of the node, or a metric in their place. */
bool wp_meter_has_sensor(const wp_meter *meter);

/* The estimate from the first sample to the last, whatever the markers. */
static inline double wp_meter_model_joules(const wp_meter *meter)
{
    return meter->model_j;
}

/* The job's part of a counter of these packages, in the last period. */
double wp_meter_part(const wp_meter *meter, wp_packages packages);

/* Whether a sample at this time would end a period. Its CPU times must then be up to date. */
bool wp_meter_period_ends(const wp_meter *meter, int64_t now_ns);
