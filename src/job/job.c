#include "job/job.h"

#include "base/files.h"
#include "base/hash.h"

#include <string.h>
#include <unistd.h>

enum { NOTE_LIMIT = 8 };

wp_job wp_this_job;
static _Atomic(const char *) notes[NOTE_LIMIT];

void wp_job_load_local_settings(wp_settings *settings)
{
    wp_settings_load(settings, NULL, NULL);
    if (!*settings->node_name)
        gethostname(settings->node_name, sizeof settings->node_name - 1);
}

uint64_t wp_job_node_identity(void)
{
    wp_settings settings;
    wp_job_load_local_settings(&settings);
    char boot[64] = "";
    wp_read_text(boot, sizeof boot, "/proc/sys/kernel/random/boot_id");
    uint64_t identity = wp_hash_bytes(WP_HASH_SEED, settings.node_name, strlen(settings.node_name));
    return wp_hash_bytes(identity, boot, strlen(boot));
}

void wp_job_note(const char *text)
{
    for (size_t i = 0; i < NOTE_LIMIT; i++) {
        const char *present = NULL;
        if (atomic_compare_exchange_strong(&notes[i], &present, text) || present == text)
            return;
    }
}

void wp_job_write_notes(wp_writer *writer)
{
    for (size_t i = 0; wp_this_job.world.rank == 0 && i < NOTE_LIMIT && notes[i]; i++)
        wp_write_note(writer, notes[i]);
}
