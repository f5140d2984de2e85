/* The input is the value of every setting in turn, OTFCPT_OPTIONS, and a report to compare. */
#include "fuzz.h"

#include "compat/eecpt/options.h"
#include "compat/mpitrace/plan.h"
#include "output/compare/point.h"

static void parse_each(const wp_setting_group *group, const char *text, void *values)
{
    for (size_t i = 0; i < group->count; i++) {
        wp_error error = {""};
        PROMISE(wp_setting_parse(&group->table[i], text, values, &error) || *error.text);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static wp_settings settings;
    static wp_mpitrace_plan plan;
    static wp_eecpt_options options;
    char *text = strndup((const char *)data, size);
    wp_settings_load(&settings, NULL, NULL);
    wp_setting_group_load(&wp_mpitrace_setting_group, NULL, NULL);
    parse_each(&wp_general_settings, text, &settings);
    parse_each(&wp_mpitrace_setting_group, text, &wp_mpitrace);
    wp_mpitrace_plan_make(&plan, 3, 1000, NULL, NULL);
    wp_eecpt_parse(&options, text, NULL, NULL);
    FILE *stream = size ? fmemopen((void *)data, size, "r") : NULL;
    if (stream) {
        wp_point_parse(&(wp_point){"file"}, stream, &(wp_error){""});
        fclose(stream);
    }
    free(text);
    return 0;
}
