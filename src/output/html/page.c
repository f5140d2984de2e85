#include "output/html/page.h"

#include "output/json/values.h"

#include <string.h>

#define EMBED(name, file)                                                                          \
    __asm__(".section .rodata\n" #name ": .incbin \"" WP_ASSETS file "\"\n.byte 0\n.previous");    \
    extern const char(name)[] __attribute__((visibility("hidden")))

EMBED(wp_page_style, "page.css");
EMBED(wp_page_parts, "parts.js");
EMBED(wp_page_tips, "tips.js");
EMBED(wp_page_charts, "charts.js");
EMBED(wp_page_power, "power.js");
EMBED(wp_page_timeline_rows, "timeline_rows.js");
EMBED(wp_page_timeline_input, "timeline_input.js");
EMBED(wp_page_timeline, "timeline.js");
EMBED(wp_page_flame, "flame.js");
EMBED(wp_page_hotspots, "hotspots.js");
EMBED(wp_page_run, "run.js");
EMBED(wp_page_verdict, "verdict.js");
EMBED(wp_page_script, "script.js");
EMBED(wp_page_efficiency, "efficiency.js");
EMBED(wp_page_ranks, "ranks.js");
EMBED(wp_page_tables, "tables.js");
EMBED(wp_page_report, "report.js");
EMBED(wp_page_scaling, "scaling.js");
EMBED(wp_page_changes, "changes.js");
EMBED(wp_page_comparison, "comparison.js");
EMBED(wp_page_jobs, "jobs.js");

/* Of each kind of page, in their order. Each list ends with NULL. */
static const char *const *const scripts[] = {
    [WP_PAGE_REPORT] =
        (const char *const[]){
            wp_page_power,
            wp_page_timeline_rows,
            wp_page_timeline_input,
            wp_page_timeline,
            wp_page_flame,
            wp_page_hotspots,
            wp_page_run,
            wp_page_verdict,
            wp_page_script,
            wp_page_efficiency,
            wp_page_ranks,
            wp_page_tables,
            wp_page_report,
            NULL,
        },
    [WP_PAGE_COMPARISON] =
        (const char *const[]){
            wp_page_flame,
            wp_page_scaling,
            wp_page_changes,
            wp_page_comparison,
            NULL,
        },
    [WP_PAGE_JOBS] = (const char *const[]){wp_page_jobs, NULL},
};

#define LAYOUT (JSON_COMPACT | JSON_REAL_PRECISION(9))
#define INERT_BRACKET "\\u003c"

/* Without a '<', no name can end the element that holds the data. */
static int write_inert(const char *text, size_t size, void *stream)
{
    for (size_t i = 0; i < size; i++)
        if (text[i] == '<')
            fputs(INERT_BRACKET, stream);
        else
            putc_unlocked(text[i], stream);
    return 0;
}

static int count_bytes(const char *text, size_t size, void *total)
{
    for (size_t i = 0; i < size; i++)
        *(size_t *)total += text[i] == '<' ? strlen(INERT_BRACKET) : 1;
    return 0;
}

size_t wp_page_bytes(const json_t *value)
{
    size_t bytes = 0;
    json_dump_callback(value, count_bytes, &bytes, LAYOUT);
    return bytes;
}

json_t *wp_page_list_within(size_t most_bytes, const wp_summary *summary, size_t count,
                            wp_page_item *item, const void *context)
{
    json_t *items = json_array();
    for (size_t i = 0, bytes = 0; i < WP_MIN(count, WP_PAGE_ROWS); i++) {
        json_t *next = item(summary, i, context);
        bytes += wp_page_bytes(next) + 1;
        if (next && i && bytes > most_bytes) {
            json_decref(next);
            break;
        }
        items = append(items, next);
    }
    return json_pack("{so sI}", "items", items, "count", (json_int_t)count);
}

json_t *wp_page_list(const wp_summary *summary, size_t count, wp_page_item *item,
                     const void *context)
{
    enum { BYTE_LIMIT = 700000 };
    return wp_page_list_within(BYTE_LIMIT, summary, count, item, context);
}

bool wp_page_write(FILE *stream, wp_page_kind kind, json_t *data)
{
    if (!data)
        return false;
    fprintf(stream,
            "<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
            "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
            "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
            "style-src 'unsafe-inline'; script-src 'unsafe-inline'\">\n"
            "<title>wattpath</title>\n<style>\n%s</style>\n"
            "<main><noscript>This page draws itself with JavaScript.</noscript></main>\n"
            "<script type=\"application/json\" id=\"data\">",
            wp_page_style);
    bool written = json_dump_callback(data, write_inert, stream, LAYOUT) == 0;
    json_decref(data);
    fprintf(stream, "</script>\n<script>\n'use strict';\n%s%s%s", wp_page_parts, wp_page_tips,
            wp_page_charts);
    for (const char *const *script = scripts[kind]; *script; script++)
        fputs(*script, stream);
    fputs("</script>\n</html>\n", stream);
    return written;
}
