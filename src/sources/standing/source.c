/* Saves where each thread stands, until the job has finished. */
#include "job/source.h"
#include "ledger/sites.h"

static wp_stand_state state_of(const wp_stand_view *view)
{
    if (view->is_polling)
        return WP_STANDS_POLLING;
    if (!view->is_inside)
        return WP_STANDS_IN_OWN_CODE;
    if (view->kind < WP_CALL_COUNT)
        return WP_STANDS_IN_MPI;
    return view->kind == WP_CONSTRUCT_LAST_IDLE ? WP_STANDS_IDLE : WP_STANDS_IN_OPENMP;
}

static void write_awaited(wp_writer *file, const wp_awaited *awaited)
{
    bool is_call = awaited->role == WP_AWAITS_CALL;
    wp_awaited_record record = {
        .role = is_call                              ? WP_AWAITED_CALL
                : awaited->role == WP_AWAITS_SEND    ? WP_AWAITED_TO
                : awaited->role == WP_AWAITS_RECEIVE ? WP_AWAITED_FROM
                                                     : WP_AWAITED_ROOT,
        .call = is_call ? wp_calls[awaited->rank].name : "",
        .is_any = awaited->who == WP_RANK_ANY,
        .rank = awaited->who == WP_RANK_NAMED ? awaited->rank : WP_UNKNOWN,
        .tag = awaited->tag,
    };
    wp_write(file, &(wp_record){WP_RECORD_AWAITED, .awaited = record});
}

static void write_stand(wp_writer *file, wp_segment *segment, int64_t thread,
                        const wp_stand_view *view)
{
    const wp_ledger *ledger = wp_ledger_in(segment);
    wp_stand_state state = state_of(view);
    /* A worker's last wait was for the region before the one that it works in. */
    bool has_kind = view->kind != WP_STAND_NO_KIND && state != WP_STANDS_IDLE &&
                    !(view->is_worker && state == WP_STANDS_IN_OWN_CODE);
    const wp_module *module = has_kind ? wp_segment_at(segment, view->module) : NULL;
    wp_stand_record record = {
        .thread = thread,
        .state = state,
        .kind = has_kind ? wp_site_kind_name(view->kind) : "",
        .module = module ? module->path : "",
        .build_id = module ? module->build_id : "",
        .address = module ? (int64_t)view->address : 0,
        .age_ns = view->age_ns,
        .useful_ns = view->useful_ns,
        .comm_size = view->comm_size,
        .awaits_more = view->awaits_unnamed,
        /* Of ranks that all get SIGTERM, some are dead by the time that the last has saved. */
        .has_died = WP_PEEK(ledger->gone_ns) && !WP_PEEK(ledger->is_terminated),
    };
    wp_write(file, &(wp_record){WP_RECORD_STAND, .stand = record});
    for (size_t i = 0; i < view->awaited_count; i++)
        write_awaited(file, &view->awaited[i]);
}

static void save_rank(const wp_rank_view *rank, wp_save *save)
{
    if (save->is_last && atomic_load(&wp_recorder.ledger->finished))
        return;
    int64_t latest_ns = wp_ledger_latest_ns(wp_ledger_in(rank->ledger)), index = 0;
    WP_EACH_THREAD (thread, rank->ledger) {
        wp_stand_view view;
        if (wp_stand_read(rank->ledger, thread, latest_ns, &view))
            write_stand(save->file, rank->ledger, index, &view);
        index++;
    }
}

const wp_source wp_standing_source = {.save_rank = save_rank};
