#include "output/layout/short_names.h"

#include "analysis/parts/safe_text.h"
#include "analysis/parts/words.h"
#include "output/layout/cut_name.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

/* In a sorted list, the names that start most alike lie this near. It keeps a long list cheap. */
enum { NEIGHBOURS = 32 };

/* One of the different names. */
typedef struct {
    const char *given;
    char *printable, *shown;
} entry;

typedef struct {
    entry *entries; /* sorted */
    size_t count;
    int columns;
    void *taken; /* a tree of the forms that are given out */
    int last_number;
} name_set;

static int by_given(const void *one, const void *other)
{
    return strcmp(((const entry *)one)->given, ((const entry *)other)->given);
}

static int by_text(const void *one, const void *other)
{
    return strcmp(one, other);
}

static bool list_different(name_set *set, const char *const *names, size_t count)
{
    for (size_t i = 0; i < count; i++)
        set->entries[i].given = names[i];
    qsort(set->entries, count, sizeof *set->entries, by_given);
    for (size_t i = 0; i < count; i++)
        if (!set->count || by_given(&set->entries[set->count - 1], &set->entries[i]) != 0)
            set->entries[set->count++] = set->entries[i];
    for (entry *name = set->entries; name < set->entries + set->count; name++) {
        if (!(name->printable = wp_safe_text(name->given, WP_TEXT_PRINTABLE)))
            return false;
        /* A column's padding would hide them. */
        for (size_t end = strlen(name->printable); end && name->printable[end - 1] == ' '; end--)
            name->printable[end - 1] = '\0';
    }
    return true;
}

/* Keeps the part in which it differs from each neighbour that it could otherwise be taken for. */
static char *cut_apart(const name_set *set, const entry *name, int columns)
{
    wp_cut_name cut;
    if (!wp_cut_name_make(&cut, name->printable, columns))
        return NULL;
    size_t index = (size_t)(name - set->entries), first = index - WP_MIN(index, NEIGHBOURS);
    size_t end = WP_MIN(index + NEIGHBOURS + 1, set->count);
    for (bool has_changed = true; has_changed;) {
        has_changed = false;
        for (const entry *other = set->entries + first; other < set->entries + end; other++)
            has_changed |= wp_cut_name_tell_from(&cut, other->printable);
    }
    char *text = wp_cut_name_text(&cut);
    wp_cut_name_release(&cut);
    return text;
}

static char *with_number(name_set *set, const entry *name)
{
    wp_figure number = wp_say_figure(" #%d", ++set->last_number);
    char *start = cut_apart(set, name, set->columns - (int)strlen(number.text)), *text = NULL;
    if (start && asprintf(&text, "%s%s", start, number.text) < 0)
        text = NULL;
    free(start);
    return text;
}

static bool give_form(name_set *set, entry *name)
{
    name->shown = cut_apart(set, name, set->columns);
    while (name->shown && tfind(name->shown, &set->taken, by_text)) {
        free(name->shown);
        name->shown = with_number(set, name);
    }
    return name->shown && tsearch(name->shown, &set->taken, by_text);
}

/* Those that can be shown as they are have the first claim. */
static bool give_forms(name_set *set)
{
    for (entry *name = set->entries; name < set->entries + set->count; name++)
        if (strcmp(name->given, name->printable) == 0 &&
            wp_text_columns(name->printable) <= set->columns && !give_form(set, name))
            return false;
    for (entry *name = set->entries; name < set->entries + set->count; name++)
        if (!name->shown && !give_form(set, name))
            return false;
    return true;
}

static void leave(void *form)
{
    (void)form;
}

char **wp_short_names(const char *const *names, size_t count, int columns)
{
    name_set set = {.entries = calloc(count + 1, sizeof(entry)),
                    .columns = WP_MAX(columns, WP_LEAST_NAME_COLUMNS),
                    .last_number = 1};
    char **forms = calloc(count + 1, sizeof *forms);
    bool whole = set.entries && forms && list_different(&set, names, count) && give_forms(&set);
    for (size_t i = 0; whole && i < count; i++) {
        const entry *name =
            bsearch(&(entry){names[i]}, set.entries, set.count, sizeof *name, by_given);
        whole = name && name->shown && (forms[i] = strdup(name->shown));
    }
    tdestroy(set.taken, leave);
    for (size_t i = 0; i < set.count; i++) {
        free(set.entries[i].printable);
        free(set.entries[i].shown);
    }
    free(set.entries);
    if (!whole)
        wp_short_names_release(forms);
    return whole ? forms : NULL;
}

void wp_short_names_release(char **names)
{
    for (size_t i = 0; names && names[i]; i++)
        free(names[i]);
    free(names);
}
