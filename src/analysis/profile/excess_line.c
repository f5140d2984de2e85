#include "analysis/profile/excess_line.h"

#include "analysis/parts/lists.h"
#include "analysis/profile/hotspots.h"

#include <stdlib.h>

typedef struct {
    const wp_scope_record *line; /* the function's innermost in the frame's stack, or NULL */
    uint64_t body;               /* the first below that line in the stack, or 0 */
    double excess_seconds;       /* of the frame's own time; it may be negative */
} frame_part;

/* A worker's stack lacks the line that has led to its body. Only the first thread's has it. */
typedef struct {
    const wp_scope_record *line;
    bool has_several_lines;
    double line_seconds, other_seconds; /* on the first thread: below such a line, and elsewhere */
    double line_excess_seconds, workers_excess_seconds;
} body_part;

typedef struct {
    const wp_frame *frames;
    const wp_frame_layout *layouts;
    size_t count;
    frame_part *parts;
    wp_map lines, bodies;
} search;

static void describe_frames(search *self, double threads)
{
    for (size_t i = 0; i < self->count; i++) {
        const wp_frame *frame = &self->frames[i];
        frame_part *own = &self->parts[i];
        frame_part caller =
            frame->caller == WP_NO_FRAME ? (frame_part){0} : self->parts[frame->caller];
        own->excess_seconds -= self->layouts[i].is_uncounted ? 0 : frame->seconds / threads;
        if (own->line)
            continue;
        own->line = caller.line;
        own->body = caller.body ? caller.body : self->layouts[i].body;
    }
}

static void *entry_of(wp_map *map, uint64_t key, size_t size)
{
    void *entry = wp_map_get(map, key);
    return entry ? entry : wp_map_add_new(map, key, size);
}

static uint64_t key_of(const wp_scope_record *line)
{
    return wp_joint_key(wp_name_key(line->file), (uint64_t)line->line, 0);
}

static bool add_to_line(search *self, const wp_scope_record *scope, double seconds)
{
    wp_hot_line *line = entry_of(&self->lines, key_of(scope), sizeof *line);
    if (line)
        *line = (wp_hot_line){scope->file, scope->line, line->seconds + seconds};
    return line;
}

static bool add_frame(search *self, size_t index)
{
    const frame_part *own = &self->parts[index];
    if (!own->body)
        return !own->line || add_to_line(self, own->line, own->excess_seconds);
    body_part *body = entry_of(&self->bodies, own->body, sizeof *body);
    if (!body)
        return false;
    if (own->line) {
        body->has_several_lines |= body->line && key_of(body->line) != key_of(own->line);
        body->line = own->line;
        body->line_seconds += self->frames[index].seconds;
        body->line_excess_seconds += own->excess_seconds;
    } else if (self->layouts[index].is_worker) {
        body->workers_excess_seconds += own->excess_seconds;
    } else {
        body->other_seconds += self->frames[index].seconds;
    }
    return true;
}

/* Nothing tells which of several lines the workers ran for, so none of them is blamed. */
static bool add_body(search *self, const body_part *body)
{
    static const wp_scope_record unknown = {.file = ""};
    if (body->line_seconds <= 0)
        return true;
    double share = body->line_seconds / (body->line_seconds + body->other_seconds);
    return add_to_line(self, body->has_several_lines ? &unknown : body->line,
                       body->line_excess_seconds + share * body->workers_excess_seconds);
}

bool wp_find_excess_line(const wp_summary *summary, const wp_layout *layout,
                         const wp_sampled_path *path, wp_verdict *verdict)
{
    search self = {summary->stacks.frames.items, layout->frames, summary->stacks.frames.count};
    if (!(self.parts = calloc(self.count + 1, sizeof *self.parts)))
        return false;
    for (size_t i = 0; i < layout->lines.count; i++)
        if (layout->lines.items[i].function == verdict->function)
            self.parts[layout->lines.items[i].frame].line = layout->lines.items[i].scope;
    for (size_t i = 0; i < path->samples.count; i++)
        self.parts[path->samples.items[i].frame].excess_seconds += path->samples.items[i].seconds;
    describe_frames(&self, (double)summary->threads.count);
    bool whole = true;
    for (size_t i = 0; whole && i < self.count; i++)
        whole = add_frame(&self, i);
    size_t cursor = 0;
    for (const body_part *body; whole && (body = wp_map_next(&self.bodies, &cursor));)
        whole = add_body(&self, body);
    cursor = 0;
    for (const wp_hot_line *line; (line = wp_map_next(&self.lines, &cursor));)
        if (wp_line_is_hotter(line, &verdict->line))
            verdict->line = *line;
    wp_map_clear(&self.lines, free);
    wp_map_clear(&self.bodies, free);
    free(self.parts);
    return whole;
}
