#include "compat/dynamic_filtering/output.h"

#include "base/files.h"
#include "filter/filter_file.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char *status_of(const wp_watched_region *region)
{
    if (atomic_load(&region->access) == WP_REGION_CLOSED)
        return "deleted";
    return wp_evidence_is_short(&region->evidence) ? "deletable" : "";
}

/* In hundredths, so that the program's locale has no say. */
static int64_t mean_of(const wp_region_total *total)
{
    return (int64_t)(100 * (__int128)total->ticks / total->calls);
}

static void print_table(FILE *stream, const wp_region_total *totals, size_t count)
{
    __int128 sum = 0;
    int64_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        if (!wp_evidence_is_short(&totals[i].region->evidence)) {
            sum += mean_of(&totals[i]);
            kept++;
        }
    }
    int64_t mean = (int64_t)(sum / WP_MAX(kept, 1));
    fprintf(stream, "\nFinalizing.\n\nGlobal mean duration: %" PRId64 ".%02d\n\n", mean / 100,
            (int)(mean % 100));
    fprintf(stream, "| %-45s | %13s | %10s | %22s | %16s | %-18s |\n", "Region Name",
            "Region handle", "Call count", "Duration", "Mean duration", "Status");
    for (const wp_region_total *total = totals; total < totals + count; total++) {
        mean = mean_of(total);
        fprintf(stream,
                "| %-45s | %13" PRIu32 " | %10" PRId64 " | %22" PRId64 " | %13" PRId64
                ".%02d | %-18s |\n",
                total->region->symbol, total->region->handle, total->calls, total->ticks,
                mean / 100, (int)(mean % 100), status_of(total->region));
    }
}

void wp_print_filtering_report(const wp_region_total *totals, size_t count)
{
    char *text = NULL;
    size_t size;
    FILE *stream = open_memstream(&text, &size);
    if (!stream)
        return;
    print_table(stream, totals, count);
    if (fclose(stream) == 0)
        wp_write_all(STDERR_FILENO, text, size);
    free(text);
}

static bool create(char path[PATH_MAX], const char *directory, int rank, const char *text,
                   size_t size)
{
    if (!wp_path(path, "%s/df-filter.list.%d", directory, (int)getpid()))
        return false;
    return wp_create_file(path, text, size) ||
           (errno == EEXIST &&
            wp_path(path, "%s/df-filter.list.%d.%d", directory, (int)getpid(), rank) &&
            wp_create_file(path, text, size));
}

void wp_save_filter_file(const wp_region_total *totals, size_t count, const char *directory,
                         int rank)
{
    char *text = NULL, path[PATH_MAX];
    size_t size, excluded = 0;
    wp_filter_entry *entries = calloc(count + 1, sizeof *entries);
    FILE *stream = entries ? open_memstream(&text, &size) : NULL;
    for (size_t i = 0; stream && i < count; i++) {
        const wp_watched_region *region = totals[i].region;
        entries[i] = (wp_filter_entry){region->symbol, region->name,
                                       wp_evidence_is_short(&region->evidence)};
    }
    if (stream)
        excluded = wp_filter_file_write(stream, entries, count);
    bool saved = stream && fclose(stream) == 0 && create(path, directory, rank, text, size);
    if (rank == 0 && saved)
        wp_warn("%s in Score-P's experiment directory excludes %zu function%s", basename(path),
                excluded, excluded == 1 ? "" : "s");
    else if (rank == 0)
        wp_warn("cannot write a filter file to %s: %s", directory, strerror(errno));
    free(text);
    free(entries);
}
