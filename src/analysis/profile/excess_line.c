#include "analysis/profile/excess_line.h"

#include "analysis/parts/lists.h"
#include "analysis/profile/hotspots.h"

#include <stdlib.h>

typedef struct {
    const wp_scope_record *line; /* the function's innermost in the frame's stack, or NULL */
    uint64_t body;               /* the outermost in that stack, or 0 */
    double excess_seconds;       /* of the frame's own time; it may be negative */
} frame_part;

/* A worker's stack lacks the line that has led to its parallel region. The first thread's has it.
 */
typedef struct {
    double workers_excess_seconds, first_threads_seconds;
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
        own->line = own->line ? own->line : caller.line;
        own->body = caller.body ? caller.body : self->layouts[i].body;
        own->excess_seconds -= self->layouts[i].is_uncounted ? 0 : frame->seconds / threads;
    }
}

static void *entry_of(wp_map *map, uint64_t key, size_t size)
{
    void *entry = wp_map_get(map, key);
    return entry ? entry : wp_map_add_new(map, key, size);
}

static bool add_to_line(search *self, const wp_scope_record *scope, double seconds)
{
    uint64_t key = wp_joint_key(wp_name_key(scope->file), (uint64_t)scope->line, 0);
    wp_hot_line *line = entry_of(&self->lines, key, sizeof *line);
    if (line)
        *line = (wp_hot_line){scope->file, scope->line, line->seconds + seconds};
    return line;
}

static bool is_first_threads_body(const wp_frame_layout *layout)
{
    return layout->body && !layout->is_worker && !layout->is_uncounted;
}

static bool add_frame(search *self, size_t index)
{
    const frame_part *own = &self->parts[index];
    const wp_frame_layout *layout = &self->layouts[index];
    if (own->line && !add_to_line(self, own->line, own->excess_seconds))
        return false;
    bool lacks_line = layout->is_worker && own->body && !own->line;
    if (!lacks_line && !is_first_threads_body(layout))
        return true;
    body_part *body = entry_of(&self->bodies, lacks_line ? own->body : layout->body, sizeof *body);
    if (body && lacks_line)
        body->workers_excess_seconds += own->excess_seconds;
    else if (body)
        body->first_threads_seconds += layout->inclusive_seconds;
    return body;
}

static bool add_workers(search *self, size_t index)
{
    const wp_frame_layout *layout = &self->layouts[index];
    if (!is_first_threads_body(layout) || !self->parts[index].line ||
        layout->inclusive_seconds <= 0)
        return true;
    const body_part *body = wp_map_get(&self->bodies, layout->body);
    double share = layout->inclusive_seconds / body->first_threads_seconds;
    return add_to_line(self, self->parts[index].line, share * body->workers_excess_seconds);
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
    for (size_t i = 0; whole && i < self.count; i++)
        whole = add_workers(&self, i);
    size_t cursor = 0;
    for (const wp_hot_line *line; (line = wp_map_next(&self.lines, &cursor));)
        if (wp_line_is_hotter(line, &verdict->line))
            verdict->line = *line;
    wp_map_clear(&self.lines, free);
    wp_map_clear(&self.bodies, free);
    free(self.parts);
    return whole;
}
