#include "format/results/writer.h"

#include "base/hash.h"

#include <inttypes.h>
#include <stdlib.h>

void wp_writer_begin(wp_writer *writer, uint64_t run_id)
{
    *writer = (wp_writer){0};
    writer->stream = open_memstream(&writer->data, &writer->size);
    if (writer->stream)
        fprintf(writer->stream, WP_FILE_HEADER "\t%d\t%016" PRIx64 "\n", WP_FORMAT_VERSION, run_id);
}

static void write_text(FILE *stream, const char *text)
{
    for (size_t i = 0; text && text[i] && i < WP_TEXT_LIMIT; i++) {
        unsigned char byte = (unsigned char)text[i];
        if (byte < ' ' || byte == '%')
            fprintf(stream, "%%%02x", byte);
        else
            fputc(byte, stream);
    }
}

void wp_write_own(wp_writer *writer, const wp_record_layout *layout, const void *fields)
{
    if (!writer->stream)
        return;
    fputs(layout->word, writer->stream);
    for (const wp_field *field = layout->fields; field->type != WP_FIELD_END; field++) {
        const void *value = (const char *)fields + field->offset;
        fputc('\t', writer->stream);
        if (field->type == WP_FIELD_TEXT)
            write_text(writer->stream, *(const char *const *)value);
        else if (!field->is_added || *(const int64_t *)value >= 0)
            fprintf(writer->stream, "%" PRId64, WP_MAX(*(const int64_t *)value, 0));
    }
    fputc('\n', writer->stream);
}

void wp_write(wp_writer *writer, const wp_record *record)
{
    wp_write_own(writer, &wp_record_layouts[record->kind], (const char *)record + WP_FIELDS_OFFSET);
}

bool wp_writer_finish(wp_writer *writer)
{
    if (!writer->stream)
        return false;
    bool whole = fflush(writer->stream) == 0;
    fprintf(writer->stream, WP_FILE_TRAILER "\t%016" PRIx64 "\n",
            wp_hash_bytes(WP_HASH_SEED, writer->data, writer->size));
    whole &= !ferror(writer->stream);
    whole &= fclose(writer->stream) == 0;
    writer->stream = NULL;
    if (!whole) {
        free(writer->data);
        writer->data = NULL;
        writer->size = 0;
    }
    return whole;
}
