#include "analysis/parts/sites.h"

#include "analysis/parts/lists.h"
#include "base/clock.h"
#include "base/hash.h"

#include <string.h>

#define PARALLEL "omp parallel"
/* Without a place, the wait after the last region. With one, the wait for that region. */
#define IDLE "omp idle"

static bool is_kind(const wp_site_summary *site, const char *kind)
{
    return strcmp(site->kind, kind) == 0;
}

wp_runtime wp_site_runtime(const wp_site_summary *site)
{
    for (wp_runtime runtime = 0; runtime < WP_RUNTIME_COUNT; runtime++) {
        const char *prefix = wp_runtime_table[runtime].site_prefix;
        if (prefix && strncmp(site->kind, prefix, strlen(prefix)) == 0)
            return runtime;
    }
    return WP_RUNTIME_OPENMP;
}

void wp_sites_add_rank(wp_sites *sites, size_t node, const wp_rank_record *record)
{
    if (record->rank_chain_ns > sites->longest_chain_ns) {
        sites->longest_chain_ns = record->rank_chain_ns;
        sites->busiest_node = node;
    }
}

static wp_site_summary *find_site(wp_sites *sites, const char *kind, const wp_place *place)
{
    uint64_t key = wp_hash_word(wp_hash_word(WP_HASH_SEED, wp_name_key(kind)), (uintptr_t)place);
    for (uintptr_t number; (number = (uintptr_t)wp_map_get(&sites->numbers, key)); key++) {
        wp_site_summary *site = &sites->list.items[number - 1];
        if (site->kind == kind && site->place == place)
            return site;
    }
    wp_site_summary *site = WP_ADD_COPY(sites->list, (wp_site_summary){kind, place});
    return site && wp_map_put(&sites->numbers, key, (void *)sites->list.count) ? site : NULL;
}

static void add_waiting(wp_site_summary *site, const wp_site_summary *more)
{
    site->waits += more->waits;
    site->seconds += more->seconds;
    site->joules += more->joules;
    site->idle_seconds += more->idle_seconds;
    site->is_undivided |= more->is_undivided;
    site->for_work_seconds += more->for_work_seconds;
    site->runtime_seconds += more->runtime_seconds;
    site->busiest_seconds += more->busiest_seconds;
}

static double part_of(const wp_site_record *record, int64_t part_ns)
{
    return wp_seconds((double)WP_MIN(WP_MAX(part_ns, 0), record->time_ns));
}

/* Of a call, only the figure of the node with the run's busiest rank is wanted. */
static void forget_other_nodes(const wp_sites *sites, wp_site_summary *site)
{
    if (site->busiest_node != sites->busiest_node && wp_site_runtime(site) == WP_RUNTIME_MPI)
        site->busiest_seconds = 0;
    site->busiest_node = sites->busiest_node;
}

bool wp_sites_add(wp_sites *sites, wp_places *places, size_t node, const wp_site_record *record)
{
    /* A return address may belong to the next line already. The byte before it is in the call. */
    const wp_place *place =
        wp_places_find(places, record->module, record->build_id, WP_MAX(record->address - 1, 0));
    wp_site_summary more = {
        .kind = record->kind,
        .waits = (double)record->waits,
        .seconds = wp_seconds((double)record->time_ns),
        .joules = (double)record->energy_uj / 1e6,
        .idle_seconds = part_of(record, record->idle_ns),
        .is_undivided = record->busiest_ns == WP_UNKNOWN,
        .for_work_seconds = part_of(record, record->for_work_ns),
        .runtime_seconds = part_of(record, record->runtime_ns),
        .busiest_seconds = part_of(record, record->busiest_ns),
        .busiest_node = node,
    };
    if (is_kind(&more, IDLE)) {
        more.idle_seconds = more.seconds;
        more.kind = *record->module ? PARALLEL : more.kind;
    }
    wp_site_summary *site = place ? find_site(sites, more.kind, place) : NULL;
    if (!site)
        return false;
    forget_other_nodes(sites, site);
    forget_other_nodes(sites, &more);
    add_waiting(site, &more);
    return true;
}

static int compare_lines(const wp_site_summary *a, const wp_site_summary *b)
{
    const wp_place_record *left = &a->place->record, *right = &b->place->record;
    const char *texts[][2] = {{left->module, right->module},
                              {left->file, right->file},
                              {left->function, right->function}};
    for (size_t i = 0; i < WP_COUNT_OF(texts); i++)
        if (strcmp(texts[i][0], texts[i][1]) != 0)
            return strcmp(texts[i][0], texts[i][1]);
    return left->line || right->line ? WP_ORDER(left->line, right->line)
                                     : WP_ORDER(left->address, right->address);
}

/* A parallel region comes first on its line, and the barriers that may belong to it next. */
static int kind_order(const wp_site_summary *site)
{
    if (is_kind(site, PARALLEL))
        return 0;
    bool is_barrier = is_kind(site, "omp worksharing") || is_kind(site, "omp reduction") ||
                      is_kind(site, "omp barrier");
    return is_barrier ? 1 : 2;
}

static int by_line(const void *a, const void *b)
{
    const wp_site_summary *left = a, *right = b;
    int order = compare_lines(left, right);
    if (!order)
        order = WP_ORDER(kind_order(left), kind_order(right));
    if (!order)
        order = strcmp(left->kind, right->kind);
    return order ? order : WP_ORDER(left->place->record.address, right->place->record.address);
}

static int longest_first(const void *a, const void *b)
{
    const wp_site_summary *left = a, *right = b;
    int order = WP_ORDER(right->seconds, left->seconds);
    return order ? order : by_line(a, b);
}

/* A barrier on the line of a region is that of its `parallel for`, or of its reduction. */
static bool belongs_to(const wp_site_summary *first, const wp_site_summary *site)
{
    return compare_lines(first, site) == 0 &&
           (is_kind(site, first->kind) ||
            (site->place->record.line && kind_order(first) == 0 && kind_order(site) == 1));
}

void wp_sites_group(wp_sites *sites)
{
    wp_map_clear(&sites->numbers, NULL);
    WP_SORT(sites->list, by_line);
    wp_site_summary *items = sites->list.items;
    size_t kept = 0;
    for (size_t i = 0; i < sites->list.count; i++) {
        forget_other_nodes(sites, &items[i]);
        if (kept && belongs_to(&items[kept - 1], &items[i]))
            add_waiting(&items[kept - 1], &items[i]);
        else
            items[kept++] = items[i];
    }
    sites->list.count = kept;
    WP_SORT(sites->list, longest_first);
}

bool wp_site_is_rest(const wp_site_summary *site)
{
    return !*site->place->record.module && !is_kind(site, IDLE);
}

wp_sentence wp_say_site(const wp_site_summary *site)
{
    wp_sentence words = {0};
    if (is_kind(site, IDLE))
        wp_say(&words, "workers idle after their last parallel region");
    else
        wp_say(&words, "%.64s %s", site->kind,
               wp_site_is_rest(site) ? "at other places" : wp_say_place(site->place).text);
    return words;
}

void wp_sites_release(wp_sites *sites)
{
    free(sites->list.items);
    wp_map_clear(&sites->numbers, NULL);
}
