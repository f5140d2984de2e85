#include "format/results/saves.h"

#include "base/files.h"
#include "format/results/reader.h"

#include <dirent.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define SUFFIX ".save-"

bool wp_save_path(char path[PATH_MAX], const char *directory, int64_t node, int64_t number)
{
    return number ? wp_path(path, "%s/node-%" PRId64 SUFFIX "%" PRId64, directory, node, number)
                  : wp_directory_node_path(path, directory, node);
}

static bool common_path(char path[PATH_MAX], const wp_directory *directory)
{
    return wp_path(path, "%s/common.save", directory->path);
}

/* 0 for any other file. */
static int64_t number_of(const char *name, int64_t nodes)
{
    const char *suffix = strstr(name, SUFFIX);
    int64_t node = strtoll(name + strcspn(name, "0123456789"), NULL, 10);
    int64_t number = suffix ? strtoll(suffix + strlen(SUFFIX), NULL, 10) : 0;
    char path[PATH_MAX];
    return number > 0 && node < nodes && wp_save_path(path, "", node, number) &&
                   strcmp(path + 1, name) == 0
               ? number
               : 0;
}

static int latest_first(const void *a, const void *b)
{
    int64_t left = *(const int64_t *)a, right = *(const int64_t *)b;
    return (left < right) - (left > right);
}

wp_save_numbers wp_saves_in_common(const char *directory, int64_t nodes)
{
    wp_save_numbers all = {0};
    DIR *folder = opendir(directory);
    if (!folder)
        return all;
    for (const struct dirent *entry; (entry = readdir(folder));) {
        int64_t number = number_of(entry->d_name, nodes);
        int64_t *item = number ? WP_ARRAY_ADD(all) : NULL;
        if (item)
            *item = number;
    }
    closedir(folder);
    if (all.count)
        qsort(all.items, all.count, sizeof *all.items, latest_first);
    size_t common = 0;
    for (size_t first = 0, end; first < all.count; first = end) {
        for (end = first; end < all.count && all.items[end] == all.items[first];)
            end++;
        if ((int64_t)(end - first) == nodes)
            all.items[common++] = all.items[first];
    }
    all.count = common;
    return all;
}

static void tell_common_save(const wp_directory *directory, int64_t nodes)
{
    wp_save_numbers common = wp_saves_in_common(directory->path, nodes);
    wp_writer file;
    char path[PATH_MAX];
    wp_writer_begin(&file, directory->run_id);
    if (common.count)
        wp_write(&file, &(wp_record){WP_RECORD_SAVED, .saved = {common.items[0]}});
    if (wp_writer_finish(&file) && common.count && common_path(path, directory))
        wp_replace_file(path, file.data, file.size);
    free(file.data);
    free(common.items);
}

static bool take_number(void *number, const wp_record *record, wp_error *error)
{
    (void)error;
    if (record->kind == WP_RECORD_SAVED)
        *(int64_t *)number = record->saved.number;
    return true;
}

/* `fallback` if there is none, or if it cannot be read just now. */
static int64_t read_common_save(const wp_directory *directory, int64_t fallback)
{
    char path[PATH_MAX];
    int64_t number = fallback;
    uint64_t run_id = directory->run_id;
    return common_path(path, directory) &&
                   wp_read_results_file(path, &run_id, take_number, &number, &(wp_error){""})
               ? number
               : fallback;
}

/* Of all but the `recent` last. */
static void remove_others(wp_kept_saves *kept, const wp_directory *directory, int64_t node,
                          size_t recent, int64_t wanted)
{
    size_t left = 0;
    char path[PATH_MAX];
    for (size_t i = 0; i < kept->count; i++)
        if (i + recent >= kept->count || kept->numbers[i] == wanted)
            kept->numbers[left++] = kept->numbers[i];
        else if (wp_save_path(path, directory->path, node, kept->numbers[i]))
            unlink(path);
    kept->count = left;
}

void wp_saves_keep(wp_kept_saves *kept, const wp_directory *directory, int64_t node, int64_t nodes,
                   int64_t number)
{
    char latest[PATH_MAX], path[PATH_MAX];
    if (!wp_save_path(latest, directory->path, node, 0) ||
        !wp_save_path(path, directory->path, node, number) || link(latest, path) != 0)
        return;
    kept->numbers[kept->count++] = number;
    if (node == 0 && nodes > 1)
        tell_common_save(directory, nodes);
    if (kept->count <= WP_RECENT_SAVES)
        return;
    int64_t pinned = kept->count > WP_RECENT_SAVES + 1 ? kept->numbers[0] : 0;
    remove_others(kept, directory, node, WP_RECENT_SAVES,
                  nodes > 1 ? read_common_save(directory, pinned) : 0);
}

void wp_saves_remove(wp_kept_saves *kept, const wp_directory *directory, int64_t node)
{
    char path[PATH_MAX];
    /* Another run may have taken the directory's name. */
    if (!kept->count || !wp_directory_is_visible(directory))
        return;
    remove_others(kept, directory, node, 0, 0);
    if (node == 0 && common_path(path, directory))
        unlink(path);
}
