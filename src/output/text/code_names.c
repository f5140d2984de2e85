#include "output/text/code_names.h"

#include "analysis/profile/cxx_names.h"
#include "analysis/profile/verdict_words.h"
#include "base/text.h"
#include "output/layout/short_names.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { RIVALS = 8, NAME_BYTES = 3 * WP_TEXT_LIMIT };

/* A sentence indents no name, but may end after it. */
static int sentence_room(void)
{
    return wp_screen_columns() - 1;
}

/* The first of the names, in a form that tells it from the rest. */
static wp_sentence say_apart(const char *const *names, size_t count, int columns)
{
    wp_sentence words = {0};
    char **forms = wp_short_names(names, count, columns);
    wp_say(&words, "%s", forms ? forms[0] : names[0]);
    wp_short_names_release(forms);
    return words;
}

static const char *own_name(const wp_hotspot *function)
{
    return function->is_nearest && *function->symbol ? function->symbol : function->name;
}

void wp_add_hotspot_row(wp_table *table, const wp_hotspot *function, wp_row row)
{
    char name[NAME_BYTES], longer[NAME_BYTES], exact[NAME_BYTES];
    wp_hotspot_frame bare = wp_frame_hotspot(function, &(wp_hot_line){0});
    wp_hotspot_frame full = wp_frame_hotspot(function, function->lines);
    snprintf(name, sizeof name, "%s%s%s", bare.before, own_name(function), bare.after.text);
    snprintf(longer, sizeof longer, "%s%s%s", full.before, own_name(function), full.after.text);
    snprintf(exact, sizeof exact, "%s%s (%s)", bare.before, own_name(function),
             *function->file ? function->file : function->module);
    /* The line is worth more than outer scopes and templates, which leave two ellipses. */
    int least = wp_text_columns(wp_say_hotspot(function, function->lines, 0).text) + 6;
    row.name = name;
    row.longer_name = longer;
    row.longer_columns = WP_MIN(least, wp_text_columns(longer));
    row.exact_name = exact;
    wp_table_add(table, &row);
}

/* All that can differ between two places in functions of one name. */
static void say_exactly(char text[NAME_BYTES], const char *kind, const wp_place_record *place)
{
    if (place->line)
        snprintf(text, NAME_BYTES, "%s%s (%s:%" PRId64 ")", kind, place->function, place->file,
                 place->line);
    else
        snprintf(text, NAME_BYTES, "%s%s (%s+0x%" PRIx64 ")", kind, place->function,
                 basename(place->module), place->address);
}

void wp_add_function_row(wp_table *table, const wp_function_summary *function, wp_row row)
{
    char exact[NAME_BYTES];
    wp_sentence spare;
    say_exactly(exact, "", &function->place->record);
    row.name = wp_function_name(function, &spare);
    row.exact_name = exact;
    wp_table_add(table, &row);
}

static wp_sentence say_site_in(const wp_site_summary *site, const char *function)
{
    wp_site_summary renamed = *site;
    wp_place place = *site->place;
    place.record.function = function;
    renamed.place = &place;
    return wp_say_site(&renamed);
}

static void name_function_of(char name[WP_TEXT_LIMIT], const wp_site_summary *site)
{
    wp_copy_text(name, WP_TEXT_LIMIT, site->place->record.function);
    wp_strip_signature(name);
}

/* The line says most, then the function, and the library least. */
void wp_add_site_row(wp_table *table, const wp_site_summary *site, wp_row row)
{
    enum { LEAST_OF_FUNCTION = sizeof " in Solve...Elems" - 1 };
    const wp_place_record *place = &site->place->record;
    char function[WP_TEXT_LIMIT], exact[NAME_BYTES];
    wp_sentence kind = {0};
    wp_say(&kind, "%.64s in ", site->kind);
    name_function_of(function, site);
    say_exactly(exact, kind.text, place);
    wp_sentence name = say_site_in(site, ""), longer = say_site_in(site, function);
    if (!place->line && *function) {
        name = kind;
        wp_say(&name, "%s", function);
    }
    row.name = name.text;
    row.longer_name = place->line ? longer.text : NULL;
    row.longer_columns =
        WP_MIN(wp_text_columns(name.text) + LEAST_OF_FUNCTION, wp_text_columns(longer.text));
    row.exact_name = exact;
    wp_table_add(table, &row);
}

static wp_sentence name_hotspot_within(const wp_summary *summary, const wp_hotspot *function,
                                       const wp_hot_line *line, int columns)
{
    const wp_profile *profile = &summary->profile;
    const char *names[1 + RIVALS + WP_VERDICT_PARTS] = {own_name(function)};
    size_t count = 1;
    for (size_t i = 0; i < WP_MIN(profile->hotspots.count, RIVALS); i++)
        names[count++] = own_name(profile->hotspots.items[i]);
    for (size_t i = 0; i < profile->verdict.spread.count; i++)
        names[count++] = own_name(profile->verdict.spread.parts[i]);
    wp_hotspot_frame frame = wp_frame_hotspot(function, line);
    wp_sentence words = {0};
    wp_say(&words, "%s%s%s", frame.before, say_apart(names, count, columns).text, frame.after.text);
    return words;
}

wp_sentence wp_name_hotspot(const wp_summary *summary, const wp_hotspot *function,
                            const wp_hot_line *line)
{
    return name_hotspot_within(summary, function, line, sentence_room());
}

wp_sentence wp_name_hotspot_off_screen(const wp_summary *summary, const wp_hotspot *function,
                                       const wp_hot_line *line)
{
    return name_hotspot_within(summary, function, line, WP_SCREEN_COLUMNS - 1);
}

wp_sentence wp_name_site(const wp_summary *summary, const wp_site_summary *site)
{
    /* EE-CPT's report says this on a thread of the program, whose stack may be small. */
    char(*functions)[WP_TEXT_LIMIT] = malloc((1 + RIVALS) * sizeof *functions);
    if (!functions)
        return wp_say_site(site);
    const char *names[1 + RIVALS] = {0};
    size_t count = 1 + WP_MIN(summary->sites.list.count, RIVALS);
    for (size_t i = 0; i < count; i++) {
        name_function_of(functions[i], i ? &summary->sites.list.items[i - 1] : site);
        names[i] = functions[i];
    }
    wp_sentence function = say_apart(names, count, sentence_room());
    free(functions);
    return say_site_in(site, function.text);
}
