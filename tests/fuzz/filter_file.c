/* The input is a filter file, and also a function's name that has to survive being written. */
#include "fuzz.h"

#include "filter/filter_file.h"

static void write_and_read(const char *name)
{
    char *text;
    size_t size;
    FILE *stream = open_memstream(&text, &size);
    PROMISE(stream);
    wp_filter_file_write(stream, &(wp_filter_entry){name, name, true}, 1);
    fclose(stream);
    wp_filter_file filter = {0};
    PROMISE(wp_filter_file_parse(&filter, "file", text, size, &(wp_error){""}));
    wp_filter_file_release(&filter);
    free(text);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    wp_filter_file filter = {0};
    wp_error error = {""};
    if (wp_filter_file_parse(&filter, "file", (const char *)data, size, &error))
        wp_filter_file_match(&filter, "src/a.cpp",
                             &(wp_filter_names){"step(unsigned long)", "_Z4stepm", "step"});
    else
        PROMISE(strstr(error.text, "file"));
    wp_filter_file_release(&filter);
    char *name = strndup((const char *)data, size);
    write_and_read(name);
    free(name);
    return 0;
}
