/* The input is the records of one chunk of a trace. */
#include "fuzz.h"

#include "output/export/csv.h"

static bool put_row(void *table, const wp_traced *record, wp_error *error)
{
    (void)error;
    return wp_csv_add_row(table, record);
}

static const wp_place_record *name_place(wp_trace_guide *self, const wp_place_record *at)
{
    (void)self, (void)at;
    static const wp_place_record place = {"app", "", 1, "main", "app.c", 1};
    return &place;
}

static bool is_on_path(wp_trace_guide *self, uint64_t tick)
{
    (void)self;
    return tick % 2;
}

static wp_trace_guide guide = {name_place, is_on_path};

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    wp_trace_chunk *chunk = malloc(sizeof *chunk + size);
    PROMISE(chunk);
    *chunk = (wp_trace_chunk){.size = (uint32_t)size, .thread = size % 2 ? -1 : 0};
    memcpy(chunk + 1, data, size);
    wp_csv_table table = {nowhere()};
    PROMISE(wp_trace_decode(&(wp_trace_header){0}, chunk, &guide, put_row, &table,
                            &(wp_error){""}) != WP_CHUNK_STOPPED);
    wp_csv_release(&table);
    free(chunk);
    return 0;
}
