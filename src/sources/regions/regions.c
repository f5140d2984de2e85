#include "sources/regions/regions.h"

#include "base/scoped.h"
#include "base/text.h"
#include "job/solo.h"
#include "ledger/listener.h"
#include "sources/regions/region_ledger.h"

#include <dlfcn.h>
#include <pthread.h>
#include <string.h>

typedef struct {
    int64_t depth;
    const wp_segment *segment; /* of the ledger that holds `region` */
    wp_region *region;
    char name[];
} named_region;

static struct {
    pthread_mutex_t lock;
    wp_map by_name;
    bool refused; /* a name was too long, or one too many */
} regions = {.lock = PTHREAD_MUTEX_INITIALIZER};
static WP_THREAD_LOCAL volatile bool has_lock;

static named_region *find_or_add(const char *name)
{
    size_t size = strlen(name) + 1;
    uint64_t key = wp_hash_bytes(WP_HASH_SEED, name, size);
    named_region *named;
    while ((named = wp_map_get(&regions.by_name, key)) && strcmp(named->name, name) != 0)
        key++;
    if (named || regions.by_name.count >= WP_REGION_LIMIT)
        return named;
    if ((named = wp_map_add_new(&regions.by_name, key, sizeof *named + size)))
        memcpy(named->name, name, size);
    return named;
}

static wp_region *in_ledger(named_region *named)
{
    if (named->segment == wp_recorder.segment)
        return named->region;
    named->segment = wp_recorder.segment;
    if (!(named->region = wp_region_add(wp_recorder.segment, named->name)))
        atomic_store(&wp_recorder.ledger->overflowed, true);
    return named->region;
}

static void record(named_region *named, bool begins, bool is_matched)
{
    wp_region *region = in_ledger(named);
    if (!region)
        return;
    if (!is_matched) {
        WP_BUMP(region->unmatched_ends, 1);
    } else if (begins && !WP_PEEK(region->open)) {
        wp_region_open(wp_recorder.segment, region, wp_this_thread, wp_now_ns());
        WP_TELL_TRACE(region, named->name, true);
    } else if (!named->depth && WP_PEEK(region->open)) {
        wp_region_close(wp_recorder.segment, region, wp_this_thread, wp_now_ns());
        WP_TELL_TRACE(region, named->name, false);
    }
}

static void record_refusal(void)
{
    wp_region_list *list = wp_region_list_of(wp_recorder.segment);
    if (list)
        atomic_store(&list->refused, true);
}

/* NULL if it is too long. Fortran pads a name with blanks. */
static const char *clean_name(char copy[WP_REGION_NAME_LIMIT + 1], const char *name, size_t length)
{
    while (length && name[length - 1] == ' ')
        length--;
    if (length > WP_REGION_NAME_LIMIT)
        return NULL;
    memcpy(copy, name, length);
    copy[length] = '\0';
    return wp_trim(copy);
}

static void reset_lock(void)
{
    regions.lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    /* Another thread may have been changing the table. */
    regions.by_name = (wp_map){0};
}

static void start_job(void)
{
    pthread_atfork(NULL, NULL, reset_lock);
    wp_solo_start(!dlsym(RTLD_NEXT, "PMPI_Init"));
    dlerror();
    wp_solo_keep();
}

void wp_region_mark(const char *name, size_t length, int begins)
{
    static atomic_flag used = ATOMIC_FLAG_INIT;
    WP_KEEP_ERRNO;
    if (!atomic_flag_test_and_set(&used))
        start_job();
    char copy[WP_REGION_NAME_LIMIT + 1];
    name = clean_name(copy, name, length);

    WP_HOLD_UNLESS_INSIDE(&regions.lock, has_lock);
    bool recording = atomic_load(&wp_recorder.recording);
    named_region *named = name ? find_or_add(name) : NULL;
    if (named) {
        bool is_matched = begins || named->depth > 0;
        named->depth += begins ? 1 : -is_matched;
        if (recording)
            record(named, begins, is_matched);
    } else {
        regions.refused = true;
        if (recording)
            record_refusal();
    }
}

void wp_regions_resume(void)
{
    WP_HOLD_UNLESS_INSIDE(&regions.lock, has_lock);
    if (regions.refused)
        record_refusal();
    size_t cursor = 0;
    for (named_region *named; (named = wp_map_next(&regions.by_name, &cursor));)
        if (named->depth)
            record(named, true, true);
}

void wp_regions_settle(void)
{
    WP_HOLD_UNLESS_INSIDE(&regions.lock, has_lock);
    size_t cursor = 0;
    for (named_region *named; (named = wp_map_next(&regions.by_name, &cursor));)
        if (named->segment == wp_recorder.segment && named->region && WP_PEEK(named->region->open))
            wp_region_settle(named->region);
}
