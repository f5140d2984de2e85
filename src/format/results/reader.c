#include "format/results/reader.h"

#include "base/hash.h"
#include "base/text.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

enum { LINE_LIMIT = 64 * 1024 };

typedef struct {
    FILE *stream;
    char line[LINE_LIMIT];
    size_t number;
    uint64_t checksum_before, checksum; /* without and with the current line */
    const wp_record_layout *own_layouts;
    int64_t own_fields[WP_FIELD_LIMIT];
} line_reader;

/* Line ends and a byte-order mark are not content: a copy through Windows may change them. */
static char *next_line(line_reader *reader, wp_error *error)
{
    reader->number++;
    char *line = fgets(reader->line, sizeof reader->line, reader->stream);
    if (!line) {
        wp_fail(error, "%s", ferror(reader->stream) ? strerror(errno) : "the file is cut short");
        return NULL;
    }
    if (reader->number == 1 && strncmp(line, "\xef\xbb\xbf", 3) == 0)
        line += 3;
    size_t length = strcspn(line, "\r\n");
    if (!line[length] && !feof(reader->stream)) {
        wp_fail(error, "the line is not text, or is longer than %d bytes", LINE_LIMIT);
        return NULL;
    }
    line[length] = '\0';
    reader->checksum_before = reader->checksum;
    reader->checksum = wp_hash_bytes(wp_hash_bytes(reader->checksum, line, length), "\n", 1);
    return line;
}

static bool parse_hex(const char *text, uint64_t *value)
{
    if (!text || !isxdigit((unsigned char)*text))
        return false;
    char *end;
    *value = strtoull(text, &end, 16);
    return !*end;
}

static bool unescape(char *text)
{
    char *target = text;
    for (; *text; text++) {
        uint64_t byte = (unsigned char)*text;
        if (byte == '%') {
            if (!text[1] || !text[2] || !parse_hex((char[]){text[1], text[2], '\0'}, &byte))
                return false;
            text += 2;
        }
        *target++ = (char)byte;
    }
    *target = '\0';
    return true;
}

/* `text` is NULL if the line has ended. */
static bool parse_field(char *text, const wp_field *field, void *value)
{
    if (field->type == WP_FIELD_TEXT) {
        *(const char **)value = text ? text : field->default_text;
        return text ? unescape(text) : field->is_added;
    }
    *(int64_t *)value = field->default_number;
    if (!text || !*text)
        return field->is_added;
    return wp_parse_integer(text, value) && *(int64_t *)value >= 0;
}

static bool parse_fields(char *rest, const wp_record_layout *layout, void *fields, wp_error *error)
{
    for (const wp_field *field = layout->fields; field->type != WP_FIELD_END; field++)
        if (!parse_field(strsep(&rest, "\t"), field, (char *)fields + field->offset))
            return wp_fail(error, "field %td of a '%s' record is missing or damaged",
                           field - layout->fields + 1, layout->word);
    return true;
}

/* Leaves the kind at WP_RECORD_KINDS if no layout has that word. */
static bool parse_record(line_reader *reader, const char *word, char *rest, wp_record *record,
                         wp_error *error)
{
    for (const wp_record_layout *own = reader->own_layouts; own && own->word; own++) {
        if (strcmp(word, own->word) == 0) {
            *record = (wp_record){WP_RECORD_OWN, .own = {own, reader->own_fields}};
            return parse_fields(rest, own, reader->own_fields, error);
        }
    }
    for (*record = (wp_record){0}; record->kind < WP_RECORD_KINDS; record->kind++) {
        const wp_record_layout *layout = &wp_record_layouts[record->kind];
        if (strcmp(word, layout->word) == 0)
            return parse_fields(rest, layout, (char *)record + WP_FIELDS_OFFSET, error);
    }
    return true;
}

static bool read_header(line_reader *reader, uint64_t *run_id, wp_error *error)
{
    char *rest = next_line(reader, error);
    if (!rest)
        return false;
    const char *word = strsep(&rest, "\t"), *version_text = strsep(&rest, "\t");
    int64_t version;
    if (strcmp(word, WP_FILE_HEADER) != 0 || !version_text ||
        !wp_parse_integer(version_text, &version) || version < 1)
        return wp_fail(error, "this is not a wattpath results file");
    if (version > WP_FORMAT_VERSION)
        return wp_fail(error, "format %lld needs a newer wattpath; this one reads up to format %d",
                       (long long)version, WP_FORMAT_VERSION);
    uint64_t id;
    if (!parse_hex(strsep(&rest, "\t"), &id))
        return wp_fail(error, "the header is damaged");
    if (*run_id && id != *run_id)
        return wp_fail(error, "the file belongs to another run");
    *run_id = id;
    return true;
}

static bool check_trailer(line_reader *reader, const char *text, wp_error *error)
{
    uint64_t stored;
    if (!parse_hex(text, &stored) || stored != reader->checksum_before)
        return wp_fail(error, "the checksum does not match, so the file is damaged");
    for (int byte; (byte = fgetc(reader->stream)) != EOF;)
        if (!isspace(byte))
            return wp_fail(error, "there is more after the end of the file");
    return true;
}

static bool read_records(line_reader *reader, wp_record_visitor *visit, void *context,
                         wp_error *error)
{
    for (char *rest; (rest = next_line(reader, error));) {
        const char *word = strsep(&rest, "\t");
        if (strcmp(word, WP_FILE_TRAILER) == 0)
            return check_trailer(reader, rest, error);
        wp_record record;
        if (!parse_record(reader, word, rest, &record, error) ||
            (record.kind != WP_RECORD_KINDS && visit && !visit(context, &record, error)))
            return false;
    }
    return false;
}

static bool read_stream(FILE *stream, const char *name, const wp_record_layout *own_layouts,
                        uint64_t *run_id, wp_record_visitor *visit, void *context, wp_error *error)
{
    line_reader *reader = malloc(sizeof *reader);
    if (!reader)
        return wp_fail(error, "%s: out of memory", name);
    reader->stream = stream;
    reader->own_layouts = own_layouts;
    reader->number = 0;
    reader->checksum = WP_HASH_SEED;
    wp_error cause;
    bool whole =
        read_header(reader, run_id, &cause) && read_records(reader, visit, context, &cause);
    if (!whole)
        wp_fail(error, "%s, line %zu: %s", name, reader->number, cause.text);
    free(reader);
    return whole;
}

bool wp_read_own_records(const char *path, const wp_record_layout *layouts, uint64_t *run_id,
                         wp_record_visitor *visit, void *context, wp_error *error)
{
    FILE *stream = fopen(path, "re");
    if (!stream)
        return wp_fail(error, "%s: %s", path, strerror(errno));
    bool whole = read_stream(stream, path, layouts, run_id, visit, context, error);
    fclose(stream);
    return whole;
}

bool wp_read_results_file(const char *path, uint64_t *run_id, wp_record_visitor *visit,
                          void *context, wp_error *error)
{
    return wp_read_own_records(path, NULL, run_id, visit, context, error);
}

bool wp_read_results(FILE *stream, const char *name, uint64_t *run_id, wp_record_visitor *visit,
                     void *context, wp_error *error)
{
    return read_stream(stream, name, NULL, run_id, visit, context, error);
}
