#include "analysis/jobs/search.h"

#include "analysis/parts/lists.h"
#include "format/results/interim.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

uint64_t wp_folder_key(const struct stat *status)
{
    return wp_joint_key(status->st_dev, status->st_ino, 0);
}

static bool is_name_of_results(const char *name)
{
    return strcmp(name, WP_MANIFEST_NAME) == 0 || strcmp(name, WP_INTERIM_MANIFEST_NAME) == 0 ||
           fnmatch("node-[0-9]*.wattpath", name, 0) == 0;
}

/* Not every file system tells with the name. */
static unsigned char type_of(DIR *folder, const struct dirent *entry)
{
    struct stat status;
    if (entry->d_type != DT_UNKNOWN)
        return entry->d_type;
    return fstatat(dirfd(folder), entry->d_name, &status, AT_SYMLINK_NOFOLLOW) == 0
               ? IFTODT(status.st_mode)
               : DT_UNKNOWN;
}

static bool add_pending(wp_search *search, const char *parent, const char *name)
{
    char *path;
    if (asprintf(&path, "%s%s%s", parent, strchr(parent, '\0')[-1] == '/' ? "" : "/", name) < 0)
        return false;
    if (WP_ADD_COPY(search->pending, path))
        return true;
    free(path);
    return false;
}

static bool add_entry(wp_search *search, const char *parent, DIR *folder,
                      const struct dirent *entry)
{
    const char *name = entry->d_name;
    unsigned char type = type_of(folder, entry);
    struct stat target;
    if (type == DT_LNK && fstatat(dirfd(folder), name, &target, 0) == 0 && S_ISDIR(target.st_mode))
        return WP_ADD_COPY(search->linked, wp_folder_key(&target));
    return type != DT_DIR || strcmp(name, ".") == 0 || strcmp(name, "..") == 0 ||
           add_pending(search, parent, name);
}

static bool add_found(wp_search *search, wp_found_folder folder)
{
    if ((folder.path = strdup(folder.path)) && WP_ADD_COPY(search->found, folder))
        return true;
    free(folder.path);
    return false;
}

static bool read_folder(wp_search *search, DIR *folder, wp_found_folder self)
{
    bool has_results = false;
    for (const struct dirent *entry; errno = 0, entry = readdir(folder);) {
        has_results |= is_name_of_results(entry->d_name);
        if (!add_entry(search, self.path, folder, entry))
            return false;
    }
    self.failure = errno;
    return !(has_results || self.failure) || add_found(search, self);
}

/* Sets `is_new` unless the search has been there. */
static bool identify(wp_search *search, wp_found_folder *folder, const struct stat *status,
                     bool *is_new)
{
    folder->key = status->st_ino ? wp_folder_key(status)
                                 : wp_hash_bytes(WP_HASH_SEED, folder->path, strlen(folder->path));
    folder->owner = status->st_uid;
    *is_new = !wp_map_get(&search->seen, folder->key);
    return wp_map_put(&search->seen, folder->key, search);
}

static bool search_folder(wp_search *search, char *path, bool is_root)
{
    int descriptor = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC | (is_root ? 0 : O_NOFOLLOW));
    DIR *folder = descriptor < 0 ? NULL : fdopendir(descriptor);
    wp_found_folder self = {path, .failure = folder ? 0 : errno};
    struct stat status;
    if ((folder ? fstat(descriptor, &status) : stat(path, &status)) != 0)
        status = (struct stat){.st_uid = (uid_t)-1};
    /* Somebody has removed it since its parent was read. */
    bool is_gone = self.failure == ENOENT && !is_root, is_new;
    bool whole = identify(search, &self, &status, &is_new) &&
                 (!is_new || is_gone ||
                  (folder ? read_folder(search, folder, self) : add_found(search, self)));
    if (folder)
        closedir(folder);
    else if (descriptor >= 0)
        close(descriptor);
    return whole;
}

bool wp_search_tree(wp_search *search, const char *root)
{
    char *path = strdup(root);
    /* A shell's completion leaves a slash. */
    for (size_t length = strlen(root); path && length > 1 && path[length - 1] == '/'; length--)
        path[length - 1] = '\0';
    bool whole = path && search_folder(search, path, true);
    free(path);
    while (search->pending.count) {
        path = search->pending.items[--search->pending.count];
        whole = whole && search_folder(search, path, false);
        free(path);
    }
    return whole;
}

size_t wp_search_links_left(const wp_search *search)
{
    size_t count = 0;
    for (size_t i = 0; i < search->linked.count; i++)
        count += !wp_map_get(&search->seen, search->linked.items[i]);
    return count;
}

void wp_search_release(wp_search *search)
{
    for (size_t i = 0; i < search->found.count; i++)
        free(search->found.items[i].path);
    free(search->found.items);
    free(search->pending.items);
    free(search->linked.items);
    wp_map_clear(&search->seen, NULL);
}
