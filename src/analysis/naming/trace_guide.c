#include "analysis/naming/trace_guide.h"

#include "analysis/job_files.h"
#include "analysis/naming/symbols.h"
#include "analysis/profile/build.h"

static const wp_place_record *name_place(wp_trace_guide *guide, const wp_place_record *at)
{
    wp_summary_guide *self = WP_CONTAINER_OF(guide, wp_summary_guide, guide);
    wp_summary *summary = self->summary;
    const char *module = wp_names_keep(&summary->names, at->module);
    const char *build_id = wp_names_keep(&summary->names, at->build_id);
    /* A return address may belong to the next line already. */
    wp_place *place = module && build_id ? wp_places_find(&summary->code, module, build_id,
                                                          WP_MAX(at->address - 1, 0))
                                         : NULL;
    return place && (place->named || wp_summary_name_place(summary, &self->files, place))
               ? &place->record
               : NULL;
}

static bool is_on_path(wp_trace_guide *guide, uint64_t tick)
{
    const wp_tick_log *log = &WP_CONTAINER_OF(guide, wp_summary_guide, guide)->summary->ticks;
    wp_tick_position last = wp_tick_log_find(log, tick);
    return last.thread && log->ticks.items[last.index].is_on_path;
}

wp_summary_guide wp_guide_from(wp_summary *summary)
{
    return (wp_summary_guide){{name_place, is_on_path}, summary};
}

wp_summary_guide wp_guide_load(wp_summary *summary, const char *directory)
{
    if (!wp_load_job(summary, directory, NULL, &(wp_error){""}) || !wp_summary_mark_path(summary)) {
        wp_summary_release(summary);
        *summary = (wp_summary){0};
    }
    return wp_guide_from(summary);
}

void wp_guide_release(wp_summary_guide *self)
{
    wp_close_symbol_files(&self->files);
}
