/* The definitions of an OTF2 export. Each string is written just before its first use. */
#include "output/otf2/archive.h"

#include <stdlib.h>

typedef struct {
    wp_otf2_export *run;
    OTF2_GlobalDefWriter *out;
    wp_labels strings;
    bool failed;
} definer;

static WP_PRINTF(2) OTF2_StringRef string(definer *self, const char *format, ...)
{
    char text[2 * WP_TRACE_TEXT_LIMIT];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    size_t known = self->strings.list.count;
    const wp_label *label = wp_label_of(&self->strings, text, 0);
    self->failed |= !label;
    if (label && label->number == known)
        OTF2_GlobalDefWriter_WriteString(self->out, label->number, label->text);
    return label ? label->number : OTF2_UNDEFINED_STRING;
}

static void define_places(definer *self)
{
    const wp_otf2_export *run = self->run;
    OTF2_StringRef machine = string(self, "machine"), node = string(self, "node");
    OTF2_GlobalDefWriter_WriteSystemTreeNode(self->out, 0, machine, machine,
                                             OTF2_UNDEFINED_SYSTEM_TREE_NODE);
    for (uint32_t i = 0; i < run->nodes.list.count; i++)
        OTF2_GlobalDefWriter_WriteSystemTreeNode(
            self->out, i + 1, string(self, "%s", run->nodes.list.items[i]->text), node, 0);
    for (uint32_t rank = 0; rank < run->node_of_rank.count; rank++)
        OTF2_GlobalDefWriter_WriteLocationGroup(
            self->out, rank, string(self, "MPI Rank %u", rank), OTF2_LOCATION_GROUP_TYPE_PROCESS,
            run->node_of_rank.items[rank], OTF2_UNDEFINED_LOCATION_GROUP);
    for (size_t i = 0; i < run->locations.count; i++) {
        const wp_otf2_location *location = run->locations.items[i];
        bool is_metric = location->thread == WP_TRACE_OF_METRICS;
        OTF2_StringRef name = is_metric              ? string(self, "%s", location->metric.name)
                              : location->thread < 0 ? string(self, "Regions")
                                                     : string(self, "Thread %d", location->thread);
        OTF2_GlobalDefWriter_WriteLocation(self->out, location->id, name,
                                           is_metric ? OTF2_LOCATION_TYPE_METRIC
                                                     : OTF2_LOCATION_TYPE_CPU_THREAD,
                                           location->event_count, (uint32_t)location->rank);
    }
}

static void define_regions(definer *self)
{
    OTF2_StringRef nothing = string(self, "%s", "");
    for (size_t i = 0; i < self->run->regions.list.count; i++) {
        const wp_otf2_region *region = self->run->regions.list.items[i];
        const wp_label *place = region->place;
        OTF2_StringRef name = place && *place->text
                                  ? string(self, "%s @%s", region->name->text, place->text)
                                  : string(self, "%s", region->name->text);
        uint32_t line = place ? (uint32_t)place->place->line : 0;
        OTF2_StringRef file = line ? string(self, "%s", place->place->file) : nothing;
        OTF2_GlobalDefWriter_WriteRegion(self->out, region->number, name, name, nothing,
                                         region->role, region->paradigm, OTF2_REGION_FLAG_NONE,
                                         file, line, line);
    }
}

static void define_comm(definer *self, uint32_t number, OTF2_StringRef name, uint32_t size,
                        const uint64_t *members)
{
    OTF2_GlobalDefWriter_WriteGroup(self->out, number + 1, name, OTF2_GROUP_TYPE_COMM_GROUP,
                                    OTF2_PARADIGM_MPI, OTF2_GROUP_FLAG_GLOBAL_MEMBERS, size,
                                    members);
    OTF2_GlobalDefWriter_WriteComm(self->out, number, name, number + 1, OTF2_UNDEFINED_COMM,
                                   OTF2_COMM_FLAG_NONE);
}

static void define_comms(definer *self)
{
    uint32_t ranks = (uint32_t)self->run->node_of_rank.count;
    uint64_t *members = calloc(ranks + 1, sizeof *members);
    self->failed |= !members;
    if (!members)
        return;
    for (uint32_t rank = 0; rank < ranks; rank++)
        members[rank] = rank;
    OTF2_StringRef world = string(self, "MPI_COMM_WORLD");
    OTF2_GlobalDefWriter_WriteGroup(self->out, 0, world, OTF2_GROUP_TYPE_COMM_LOCATIONS,
                                    OTF2_PARADIGM_MPI, OTF2_GROUP_FLAG_NONE, ranks, members);
    define_comm(self, 0, world, ranks, members);
    for (size_t i = 0; i < self->run->survey.comms.count; i++) {
        const wp_otf2_comm *comm = self->run->survey.comms.items[i];
        uint32_t size = 0;
        for (int32_t k = 0; k < comm->size; k++)
            if (comm->members[k] < ranks)
                members[size++] = comm->members[k];
        define_comm(self, comm->number,
                    string(self, "%s %u", comm->is_inter ? "Inter-communicator" : "Communicator",
                           comm->number),
                    size, members);
    }
    free(members);
}

/* Their groups follow those of MPI, and the list of all threads in teams. */
static void define_teams(definer *self)
{
    const wp_teams *teams = &self->run->survey.teams;
    if (!teams->comms.count)
        return;
    OTF2_GlobalDefWriter_WriteGroup(self->out, (uint32_t)self->run->survey.comms.count + 2,
                                    string(self, "OpenMP threads"), OTF2_GROUP_TYPE_COMM_LOCATIONS,
                                    OTF2_PARADIGM_OPENMP, OTF2_GROUP_FLAG_NONE,
                                    (uint32_t)teams->locations.count, teams->locations.items);
    for (size_t i = 0; i < teams->comms.count; i++) {
        const wp_team_comm *team = teams->comms.items[i];
        uint32_t number = wp_otf2_team_number(self->run, team);
        OTF2_StringRef name = string(self, "Thread team %u", team->number);
        OTF2_GlobalDefWriter_WriteGroup(self->out, number + 2, name, OTF2_GROUP_TYPE_COMM_GROUP,
                                        OTF2_PARADIGM_OPENMP, OTF2_GROUP_FLAG_NONE, team->size,
                                        team->members);
        OTF2_GlobalDefWriter_WriteComm(self->out, number, name, number + 2, OTF2_UNDEFINED_COMM,
                                       OTF2_COMM_FLAG_NONE);
    }
}

static void define_metric(definer *self, const wp_otf2_location *location)
{
    static const OTF2_Type types[] = {OTF2_TYPE_DOUBLE, OTF2_TYPE_INT64, OTF2_TYPE_UINT64};
    static const int timings[] = {OTF2_METRIC_TIMING_POINT, OTF2_METRIC_TIMING_START,
                                  OTF2_METRIC_TIMING_LAST, OTF2_METRIC_TIMING_NEXT};
    const wp_trace_metric_info *metric = &location->metric;
    bool accumulates = metric->accumulated || metric->timing == WP_TRACE_SINCE_START;
    OTF2_StringRef name =
        string(self, "%s%s", metric->name, metric->estimated ? " (from CPU time)" : "");
    OTF2_StringRef source = string(self, "%s", metric->source),
                   unit = string(self, "%s", metric->unit);
    OTF2_GlobalDefWriter_WriteMetricMember(
        self->out, location->metric_number, name, source, OTF2_METRIC_TYPE_OTHER,
        (OTF2_MetricMode)((accumulates ? OTF2_METRIC_VALUE_ACCUMULATED
                                       : OTF2_METRIC_VALUE_ABSOLUTE) |
                          timings[metric->timing]),
        types[metric->type], metric->base == 2 ? OTF2_BASE_BINARY : OTF2_BASE_DECIMAL,
        metric->base ? metric->exponent : 0, unit);
    OTF2_GlobalDefWriter_WriteMetricClass(self->out, location->metric_number, 1,
                                          &location->metric_number, OTF2_METRIC_ASYNCHRONOUS,
                                          OTF2_RECORDER_KIND_ABSTRACT);
    OTF2_GlobalDefWriter_WriteMetricClassRecorder(self->out, location->metric_number, location->id);
}

bool wp_otf2_define(wp_otf2_export *run)
{
    /* Readers look for a file of definitions for each location, though it is empty. */
    OTF2_Archive_OpenDefFiles(run->archive);
    for (size_t i = 0; i < run->locations.count; i++)
        OTF2_Archive_CloseDefWriter(
            run->archive, OTF2_Archive_GetDefWriter(run->archive, run->locations.items[i]->id));
    OTF2_Archive_CloseDefFiles(run->archive);

    definer self = {run, OTF2_Archive_GetGlobalDefWriter(run->archive)};
    if (!self.out)
        return false;
    OTF2_GlobalDefWriter_WriteClockProperties(self.out, 1000000000, 0, run->end_time + 1,
                                              OTF2_UNDEFINED_TIMESTAMP);
    define_places(&self);
    define_regions(&self);
    define_comms(&self);
    define_teams(&self);
    for (size_t i = 0; i < run->locations.count; i++)
        if (run->locations.items[i]->thread == WP_TRACE_OF_METRICS)
            define_metric(&self, run->locations.items[i]);
    wp_labels_release(&self.strings);
    return !self.failed;
}
