/* The input is the records of a run. It gets a true checksum, so that they reach the reports. */
#include "fuzz.h"

#include "analysis/profile/build.h"
#include "format/results/reader.h"
#include "format/results/writer.h"
#include "output/json/report.h"
#include "output/text/report.h"

#include <jansson.h>

static bool read_from(void *text, size_t size, wp_summary *summary)
{
    FILE *stream = fmemopen(text, size, "r");
    wp_error error = {""};
    PROMISE(stream);
    bool whole = wp_read_results(stream, "file", &(uint64_t){0}, summary ? wp_summary_add : NULL,
                                 summary, &error);
    PROMISE(whole || strncmp(error.text, "file", 4) == 0);
    fclose(stream);
    return whole;
}

static void check_json(const wp_summary *summary)
{
    char *text;
    size_t size;
    FILE *stream = open_memstream(&text, &size);
    PROMISE(stream && wp_report_json(stream, summary) && fclose(stream) == 0);
    json_t *parsed = json_loadb(text, size, JSON_REJECT_DUPLICATES, NULL);
    PROMISE(parsed);
    json_decref(parsed);
    free(text);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size)
        read_from((void *)data, size, NULL);
    wp_writer file;
    wp_writer_begin(&file, 1);
    fwrite(data, 1, size, file.stream);
    PROMISE(wp_writer_finish(&file));
    static wp_summary summary;
    if (read_from(file.data, file.size, &summary) && wp_summary_finish(&summary, &(wp_error){""})) {
        PROMISE(wp_summary_build_profile(&summary));
        wp_report_text(nowhere(), &summary);
        check_json(&summary);
    }
    wp_summary_release(&summary);
    free(file.data);
    return 0;
}
