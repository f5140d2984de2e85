/* Writes the sections of the JSON report one after another. */
#include "output/json/report.h"

#include "output/json/sections.h"

/* Jansson indents each section as if it stood alone. */
static int write_indented(const char *text, size_t size, void *stream)
{
    for (size_t i = 0; i < size; i++) {
        putc_unlocked(text[i], stream);
        if (text[i] == '\n')
            fputs("  ", stream);
    }
    return 0;
}

/* Only ASCII is written, so that no name can hold anything that a terminal would obey. */
static bool write_value(FILE *stream, json_t *value, size_t layout)
{
    size_t flags = layout | JSON_ENCODE_ANY | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(15);
    bool written = value && json_dump_callback(value, write_indented, stream, flags) == 0;
    json_decref(value);
    return written && !ferror(stream);
}

static bool write_list(FILE *stream, const wp_summary *summary, const wp_json_section *section)
{
    ptrdiff_t count = wp_json_count(summary, section);
    if (count <= 0)
        return write_value(stream, count ? json_null() : json_array(), 0);
    for (size_t i = 0; i < (size_t)count; i++) {
        fputs(i ? ",\n    " : "[\n    ", stream);
        if (!write_value(stream, section->item(summary, i), 0))
            return false;
    }
    fputs("\n  ]", stream);
    return true;
}

bool wp_report_json(FILE *stream, const wp_summary *summary)
{
    for (size_t i = 0; i < wp_json_section_count; i++) {
        const wp_json_section *section = &wp_json_sections[i];
        fprintf(stream, "%c\n  \"%s\": ", i ? ',' : '{', section->key);
        if (section->value ? !write_value(stream, section->value(summary), JSON_INDENT(2))
                           : !write_list(stream, summary, section))
            return false;
    }
    fputs("\n}\n", stream);
    return !ferror(stream);
}
