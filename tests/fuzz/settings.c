/* The input is the value of every setting in turn, OTFCPT_OPTIONS, and a report to compare. */
#include "fuzz.h"

#include "compat/eecpt/options.h"
#include "compat/mpitrace/plan.h"
#include "output/compare/point.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static wp_settings settings;
    static wp_mpitrace_plan plan;
    static wp_eecpt_options options;
    char *text = strndup((const char *)data, size);
    wp_settings_load(&settings, NULL, NULL);
    for (size_t i = 0; i < wp_setting_count; i++) {
        wp_error error = {""};
        PROMISE(wp_setting_parse(&wp_setting_table[i], text, &settings, &error) || *error.text);
    }
    wp_mpitrace_plan_make(&plan, &settings, 3, 1000, NULL, NULL);
    wp_eecpt_parse(&options, text, NULL, NULL);
    FILE *stream = size ? fmemopen((void *)data, size, "r") : NULL;
    if (stream) {
        wp_point_parse(&(wp_point){"file"}, stream, &(wp_error){""});
        fclose(stream);
    }
    free(text);
    return 0;
}
