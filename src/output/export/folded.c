#include "output/export/folded.h"

#include "analysis/parts/safe_text.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/*
 * A blank may stay within a name, as in a C++ signature, but readers trim those at its ends, and
 * take a last word of digits for a second count.
 */
static void protect_blanks(char *name)
{
    char *last = strrchr(name, ' ');
    if (last && !last[1 + strspn(last + 1, "0123456789.")])
        *last = '_';
    if (*name == ' ')
        *name = '_';
}

/* The name as it stands in a line. `labels` owns it. NULL for want of memory. */
static const char *label_of(wp_map *labels, const wp_hotspot *function)
{
    char *label = wp_map_get(labels, (uintptr_t)function);
    if (label)
        return label;
    label = wp_safe_text(function->name, WP_TEXT_PRINTABLE);
    if (!label || !wp_map_put(labels, (uintptr_t)function, label)) {
        free(label);
        return NULL;
    }
    for (char *semicolon = label; (semicolon = strchr(semicolon, ';'));)
        *semicolon = ':';
    protect_blanks(label);
    return label;
}

typedef struct {
    wp_map labels;
    WP_ARRAY(const char *) stack; /* the innermost first */
} folding;

static bool write_stack(FILE *stream, folding *work, const wp_stack_node *tree, size_t innermost)
{
    work->stack.count = 0;
    for (size_t at = innermost; at != WP_NO_CALLER; at = tree[at].caller) {
        const char *label = label_of(&work->labels, tree[at].function);
        if (!label || !WP_ARRAY_PUSH(work->stack, label))
            return false;
    }
    for (size_t depth = work->stack.count; depth-- > 0;) {
        fputs(work->stack.items[depth], stream);
        putc(depth ? ';' : ' ', stream);
    }
    return true;
}

bool wp_export_folded(FILE *stream, const wp_profile *profile, wp_stack_figure figure)
{
    folding work = {0};
    bool done = true;
    for (size_t i = 0; done && i < profile->tree.count && !ferror(stream); i++) {
        int64_t count = wp_own_count(&profile->tree.items[i], figure, 1e6);
        if (count > 0 && (done = write_stack(stream, &work, profile->tree.items, i)))
            fprintf(stream, "%" PRId64 "\n", count);
    }
    wp_map_clear(&work.labels, free);
    free(work.stack.items);
    return done;
}
