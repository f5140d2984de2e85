#include "results/record.h"

/* clang-format off */
#define NUMBER(member) {WP_FIELD_NUMBER, offsetof(wp_record, member)}
#define TEXT(member) {WP_FIELD_TEXT, offsetof(wp_record, member)}

const wp_record_layout wp_record_layouts[WP_RECORD_KINDS] = {
    [WP_RECORD_RUN] = {"run",
        {TEXT(run.command), TEXT(run.mpi_library), NUMBER(run.started_unix_s), NUMBER(run.ranks),
         NUMBER(run.nodes), NUMBER(run.measure), NUMBER(run.finished)}},
    [WP_RECORD_NODE] = {"node", {NUMBER(node.index), TEXT(node.name)}},
    [WP_RECORD_RANK] = {"rank",
        {NUMBER(rank.rank), NUMBER(rank.finished), NUMBER(rank.elapsed_ns),
         NUMBER(rank.rank_chain_ns), NUMBER(rank.critical_path_ns), NUMBER(rank.outside_openmp_ns),
         NUMBER(rank.missed_clocks), NUMBER(rank.openmp_unobserved)}},
    [WP_RECORD_THREAD] = {"thread",
        {NUMBER(thread.useful_ns), NUMBER(thread.useful_uj), NUMBER(thread.waiting_uj)}},
    [WP_RECORD_CALL] = {"call",
        {TEXT(call.name), NUMBER(call.calls), NUMBER(call.bytes), NUMBER(call.time_ns)}},
    [WP_RECORD_TRAFFIC] = {"traffic",
        {NUMBER(traffic.peer), NUMBER(traffic.messages), NUMBER(traffic.bytes)}},
    [WP_RECORD_SIZES] = {"sizes",
        {TEXT(sizes.name), NUMBER(sizes.least_bytes), NUMBER(sizes.calls), NUMBER(sizes.bytes),
         NUMBER(sizes.time_ns)}},
    [WP_RECORD_UNMODELLED] = {"unmodelled", {TEXT(unmodelled.name)}},
    [WP_RECORD_ENERGY] = {"energy",
        {NUMBER(energy.measured), NUMBER(energy.idle_mw), NUMBER(energy.busy_mw),
         NUMBER(energy.others_cpu_ns)}},
    [WP_RECORD_COUNTER] = {"counter",
        {TEXT(counter.name), NUMBER(counter.counted_uj), NUMBER(counter.beside_uj)}},
    [WP_RECORD_GAP] = {"gap",
        {TEXT(gap.counter), TEXT(gap.reason), NUMBER(gap.counted), NUMBER(gap.begin_ns),
         NUMBER(gap.duration_ns), NUMBER(gap.count)}},
    [WP_RECORD_NOTE] = {"note", {TEXT(note.text)}},
    [WP_RECORD_SITE] = {"site",
        {TEXT(site.kind), TEXT(site.module), TEXT(site.build_id), NUMBER(site.address),
         NUMBER(site.waits), NUMBER(site.time_ns), NUMBER(site.energy_uj)}},
    [WP_RECORD_HOLDER] = {"holder",
        {NUMBER(holder.path_ns), NUMBER(holder.rank), NUMBER(holder.time_ns)}},
    [WP_RECORD_REGION] = {"region",
        {TEXT(region.name), NUMBER(region.visits), NUMBER(region.unmatched_ends),
         NUMBER(region.left_open), NUMBER(region.elapsed_ns), NUMBER(region.rank_chain_ns),
         NUMBER(region.critical_path_ns), NUMBER(region.outside_openmp_ns),
         NUMBER(region.has_energy)}},
    [WP_RECORD_REGION_THREAD] = {"region-thread",
        {NUMBER(thread.useful_ns), NUMBER(thread.useful_uj), NUMBER(thread.waiting_uj)}},
};
/* clang-format on */
