#include "output/html/page.h"

#define EMBED(name, file)                                                                          \
    __asm__(".section .rodata\n" #name ": .incbin \"" WP_ASSETS file "\"\n.byte 0\n.previous");    \
    extern const char(name)[] __attribute__((visibility("hidden")))

EMBED(wp_page_style, "page.css");
EMBED(wp_page_parts, "parts.js");
EMBED(wp_page_charts, "charts.js");
EMBED(wp_page_timeline, "timeline.js");
EMBED(wp_page_report, "report.js");
EMBED(wp_page_comparison, "comparison.js");

/* Without a '<', no name can end the element that holds the data. */
static int write_inert(const char *text, size_t size, void *stream)
{
    for (size_t i = 0; i < size; i++)
        if (text[i] == '<')
            fputs("\\u003c", stream);
        else
            putc_unlocked(text[i], stream);
    return 0;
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
    bool written =
        json_dump_callback(data, write_inert, stream, JSON_COMPACT | JSON_REAL_PRECISION(9)) == 0;
    json_decref(data);
    bool is_report = kind == WP_PAGE_REPORT;
    fprintf(stream, "</script>\n<script>\n'use strict';\n%s%s%s%s</script>\n</html>\n",
            wp_page_parts, wp_page_charts, is_report ? wp_page_timeline : "",
            is_report ? wp_page_report : wp_page_comparison);
    return written;
}
