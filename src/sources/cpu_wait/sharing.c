#include "sources/cpu_wait/sharing.h"

#include "base/compiler.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* Rising numbers, as "0-3,8". */
typedef struct {
    char text[WP_TEXT_LIMIT];
    size_t length, range_at; /* the second is where the last range's end is written */
    int64_t count, last;
} number_list;

static void list_number(number_list *list, int64_t number)
{
    if (list->count && number == list->last)
        return;
    bool continues = list->count && number == list->last + 1;
    size_t at = continues ? list->range_at : list->length;
    const char *before = continues ? "-" : ",";
    if (at + 32 < sizeof list->text)
        list->length = at + (size_t)snprintf(list->text + at, 32, "%s%" PRId64,
                                             list->count ? before : "", number);
    if (!continues)
        list->range_at = list->length;
    list->count++;
    list->last = number;
}

/* The threads that cannot leave a set of CPUs. */
typedef struct {
    const wp_placed_thread *const *threads;
    size_t count;
    bool *is_inside;
    bool *is_told; /* a smaller set has explained its waiting */
} crowd;

static int64_t demand_ns(const wp_placed_thread *thread)
{
    return thread->measured.run_ns + thread->measured.wait_ns;
}

/* A thread that hardly ever wants a CPU is in nobody's way. */
static void gather(crowd *all, const wp_cpus *cpus)
{
    enum { IDLE_BELOW = 20 };
    int64_t most_ns = 0;
    for (size_t i = 0; i < all->count; i++)
        if ((all->is_inside[i] = wp_cpus_within(&all->threads[i]->cpus, cpus)))
            most_ns = WP_MAX(most_ns, demand_ns(all->threads[i]));
    for (size_t i = 0; i < all->count; i++)
        all->is_inside[i] &= demand_ns(all->threads[i]) > most_ns / IDLE_BELOW;
}

static wp_shared_cpus_record add_up(const crowd *all, int64_t cpu_count)
{
    wp_shared_cpus_record sum = {.cpu_count = cpu_count};
    double run_ns = 0;
    for (size_t i = 0; i < all->count; i++) {
        const wp_cpu_time *time = &all->threads[i]->measured;
        if (!all->is_inside[i])
            continue;
        sum.threads++;
        run_ns += (double)time->run_ns;
        sum.wait_ns += all->is_told[i] ? 0 : time->wait_ns;
        sum.most_wait_ns = WP_MAX(sum.most_wait_ns, all->is_told[i] ? 0 : time->wait_ns);
    }
    /* While they hold all their CPUs, only the surplus of them can wait. The rest is others' doing.
     */
    double most_ns = run_ns * (double)(sum.threads - cpu_count) / (double)cpu_count;
    sum.sharing_ns = (int64_t)WP_MIN((double)sum.wait_ns, most_ns);
    return sum;
}

static void write_if_shared(wp_writer *writer, crowd *all, const wp_cpus *cpus)
{
    size_t cpu_count = wp_cpus_count(cpus);
    if (!cpu_count || cpu_count >= all->count)
        return;
    gather(all, cpus);
    wp_shared_cpus_record record = add_up(all, (int64_t)cpu_count);
    number_list *lists = record.sharing_ns > 0 ? calloc(2, sizeof *lists) : NULL;
    if (!lists)
        return;
    WP_EACH_CPU (cpu, cpus, WP_MAX_CPUS)
        list_number(&lists[0], (int64_t)cpu);
    for (size_t i = 0; i < all->count; i++) {
        if (all->is_inside[i])
            list_number(&lists[1], all->threads[i]->rank);
        all->is_told[i] |= all->is_inside[i];
    }
    record.cpus = lists[0].text;
    record.ranks = lists[1].text;
    record.rank_count = lists[1].count;
    wp_write(writer, &(wp_record){WP_RECORD_SHARED_CPUS, .shared_cpus = record});
    free(lists);
}

static int parts_first(const void *a, const void *b)
{
    return wp_cpus_compare(*(const wp_cpus *const *)a, *(const wp_cpus *const *)b);
}

void wp_write_shared_cpus(wp_writer *writer, const wp_placed_thread *const *threads, size_t count)
{
    const wp_cpus **sets = calloc(count + 1, sizeof(const wp_cpus *));
    bool *flags = calloc(2 * count + 1, sizeof *flags);
    if (sets && flags) {
        for (size_t i = 0; i < count; i++)
            sets[i] = &threads[i]->cpus;
        qsort(sets, count, sizeof(const wp_cpus *), parts_first);
        crowd all = {threads, count, flags, flags + count};
        for (size_t i = 0; i < count; i++)
            if (i == 0 || wp_cpus_compare(sets[i - 1], sets[i]) != 0)
                write_if_shared(writer, &all, sets[i]);
    }
    free(flags);
    free(sets);
}
