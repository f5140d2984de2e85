#include "format/results/reader.h"

#include "base/hash.h"
#include "base/text.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { LINE_LIMIT = 64 * 1024 };
#define NOT_TEXT "the line is not text, or is longer than %d bytes"

_Static_assert(WP_RECORD_KINDS < 64, "wp_skim has a bit for each kind, and for an unknown one");

/* Either may be NULL. */
typedef struct {
    const wp_record_layout *own_layouts;
    wp_skim *skim;
} reading;

typedef struct {
    FILE *stream;
    reading how;
    char buffer[LINE_LIMIT + 1], *unread, *end;
    size_t number, length;
    int64_t bytes;                      /* read so far */
    uint64_t checksum_before, checksum; /* without and with the current line */
    wp_record_kind last_kind;
    int64_t own_fields[WP_FIELD_LIMIT];
} line_reader;

static bool check_size(const wp_skim *skim, int64_t bytes, wp_error *error)
{
    return !skim || bytes <= skim->file_bytes ||
           wp_fail(error, "the file is too large for a list of runs");
}

/* Reads more after what is unread. False at the end of the file, or if there is no room. */
static bool read_more(line_reader *reader)
{
    size_t kept = (size_t)(reader->end - reader->unread);
    memmove(reader->buffer, reader->unread, kept);
    size_t added = fread(reader->buffer + kept, 1, LINE_LIMIT - kept, reader->stream);
    reader->unread = reader->buffer;
    reader->end = reader->buffer + kept + added;
    reader->bytes += (int64_t)added;
    return added;
}

/* The line feed, or the end of a file that lacks its last. NULL if there is no line. */
static char *find_line_end(line_reader *reader, wp_error *error)
{
    do {
        char *feed = memchr(reader->unread, '\n', (size_t)(reader->end - reader->unread));
        if (feed)
            return feed;
    } while (read_more(reader));
    if (ferror(reader->stream))
        wp_fail(error, "%s", strerror(errno));
    else if (reader->end == reader->unread)
        wp_fail(error, "the file is cut short");
    else if (!feof(reader->stream))
        wp_fail(error, NOT_TEXT, LINE_LIMIT);
    else
        return reader->end;
    return NULL;
}

/* Line ends and a byte-order mark are not content: a copy through Windows may change them. */
static char *next_line(line_reader *reader, wp_error *error)
{
    reader->number++;
    char *end = find_line_end(reader, error), *line = reader->unread;
    if (!end || !check_size(reader->how.skim, reader->bytes, error))
        return NULL;
    bool is_last = end == reader->end;
    reader->unread = end + !is_last;
    *end = '\0';
    if (reader->number == 1 && strncmp(line, "\xef\xbb\xbf", 3) == 0)
        line += 3;
    /* Each byte's hash waits for the one before, so looking at the bytes meanwhile is free. */
    uint64_t checksum = reader->checksum_before = reader->checksum;
    char *next = line;
    for (; *next && *next != '\r'; next++)
        checksum = wp_hash_bytes(checksum, next, 1);
    if (next != end && !*next && !is_last) {
        wp_fail(error, NOT_TEXT, LINE_LIMIT);
        return NULL;
    }
    *next = '\0';
    reader->length = (size_t)(next - line);
    reader->checksum = wp_hash_bytes(checksum, "\n", 1);
    return line;
}

/* As strsep with a tab, which takes several times as long for fields as short as these. */
static char *next_field(char **rest)
{
    char *field = *rest, *end = field;
    if (!field)
        return NULL;
    while (*end && *end != '\t')
        end++;
    *rest = *end ? end + 1 : NULL;
    *end = '\0';
    return field;
}

/* Plain digits that cannot overflow are nearly all numbers, and need no strtoll. */
static bool parse_count(const char *text, int64_t *value)
{
    enum { SAFE_DIGITS = 18 };
    int64_t number = 0;
    const char *next = text;
    for (; *next >= '0' && *next <= '9' && next < text + SAFE_DIGITS; next++)
        number = 10 * number + (*next - '0');
    *value = number;
    return !*next || (wp_parse_integer(text, value) && *value >= 0);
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
    return parse_count(text, value);
}

static bool parse_fields(char *rest, const wp_record_layout *layout, void *fields, wp_error *error)
{
    for (const wp_field *field = layout->fields; field->type != WP_FIELD_END; field++)
        if (!parse_field(next_field(&rest), field, (char *)fields + field->offset))
            return wp_fail(error, "field %td of a '%s' record is missing or damaged",
                           field - layout->fields + 1, layout->word);
    return true;
}

static bool is_word(const char *text, const char *word)
{
    for (; *text == *word; text++, word++)
        if (!*word)
            return true;
    return false;
}

/* WP_RECORD_KINDS if no layout has that word. Most lines are of the same kind as the one before. */
static wp_record_kind kind_of(line_reader *reader, const char *word)
{
    if (is_word(word, wp_record_layouts[reader->last_kind].word))
        return reader->last_kind;
    for (wp_record_kind kind = 0; kind < WP_RECORD_KINDS; kind++)
        if (is_word(word, wp_record_layouts[kind].word))
            return reader->last_kind = kind;
    return WP_RECORD_KINDS;
}

/* Sets the kind to WP_RECORD_KINDS if the record is unknown, or is to be skipped. */
static bool parse_record(line_reader *reader, const char *word, char *rest, wp_record *record,
                         wp_error *error)
{
    for (const wp_record_layout *own = reader->how.own_layouts; own && own->word; own++) {
        if (strcmp(word, own->word) == 0) {
            *record = (wp_record){WP_RECORD_OWN, .own = {own, reader->own_fields}};
            return parse_fields(rest, own, reader->own_fields, error);
        }
    }
    record->kind = WP_RECORD_KINDS;
    wp_skim *skim = reader->how.skim;
    wp_record_kind kind = kind_of(reader, word);
    if (kind == WP_RECORD_KINDS || (skim && (skim->skipped_kinds >> kind & 1)))
        return true;
    if (skim && (skim->record_bytes -= (int64_t)reader->length) < 0)
        return wp_fail(error, "the run is too large for a list of runs");
    *record = (wp_record){kind};
    return parse_fields(rest, &wp_record_layouts[kind], (char *)record + WP_FIELDS_OFFSET, error);
}

static bool read_header(line_reader *reader, uint64_t *run_id, wp_error *error)
{
    char *rest = next_line(reader, error);
    if (!rest)
        return false;
    const char *word = next_field(&rest), *version_text = next_field(&rest);
    int64_t version;
    if (strcmp(word, WP_FILE_HEADER) != 0 || !version_text ||
        !wp_parse_integer(version_text, &version) || version < 1)
        return wp_fail(error, "this is not a wattpath results file");
    if (version > WP_FORMAT_VERSION)
        return wp_fail(error, "format %lld needs a newer wattpath; this one reads up to format %d",
                       (long long)version, WP_FORMAT_VERSION);
    uint64_t id;
    if (!parse_hex(next_field(&rest), &id))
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
    while (reader->unread < reader->end || read_more(reader))
        if (!isspace((unsigned char)*reader->unread++))
            return wp_fail(error, "there is more after the end of the file");
    return true;
}

static bool read_records(line_reader *reader, wp_record_visitor *visit, void *context,
                         wp_error *error)
{
    for (char *rest; (rest = next_line(reader, error));) {
        const char *word = next_field(&rest);
        if (is_word(word, WP_FILE_TRAILER))
            return check_trailer(reader, rest, error);
        wp_record record;
        if (!parse_record(reader, word, rest, &record, error) ||
            (record.kind != WP_RECORD_KINDS && visit && !visit(context, &record, error)))
            return false;
    }
    return false;
}

static bool read_stream(FILE *stream, const char *name, reading how, uint64_t *run_id,
                        wp_record_visitor *visit, void *context, wp_error *error)
{
    line_reader *reader = calloc(1, sizeof *reader);
    if (!reader)
        return wp_fail(error, "%s: out of memory", name);
    reader->stream = stream;
    reader->how = how;
    reader->unread = reader->end = reader->buffer;
    reader->checksum = WP_HASH_SEED;
    wp_error cause;
    bool whole =
        read_header(reader, run_id, &cause) && read_records(reader, visit, context, &cause);
    if (!whole)
        wp_fail(error, "%s, line %zu: %s", name, reader->number, cause.text);
    free(reader);
    return whole;
}

/* Another user's link could lead root to a device, or to results that this user may not see. */
static int open_without_waiting(const char *path, bool follows_any_link)
{
    const int flags = O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY;
    int descriptor = open(path, follows_any_link ? flags : flags | O_NOFOLLOW);
    struct stat link;
    if (descriptor < 0 && errno == ELOOP && lstat(path, &link) == 0 && link.st_uid == geteuid())
        return open(path, flags);
    return descriptor;
}

static FILE *open_file(const char *path, const wp_skim *skim, wp_error *error)
{
    int descriptor = open_without_waiting(path, !skim);
    if (descriptor < 0) {
        wp_fail(error, "%s",
                skim && errno == ELOOP ? "this link is not followed" : strerror(errno));
        return NULL;
    }
    struct stat status;
    FILE *stream = NULL;
    if (fstat(descriptor, &status) != 0 || !S_ISREG(status.st_mode))
        wp_fail(error, "this is not a regular file");
    else if (check_size(skim, status.st_size, error) && !(stream = fdopen(descriptor, "r")))
        wp_fail(error, "%s", strerror(errno));
    if (!stream)
        close(descriptor);
    return stream;
}

static bool read_file(const char *path, reading how, uint64_t *run_id, wp_record_visitor *visit,
                      void *context, wp_error *error)
{
    wp_error cause;
    FILE *stream = open_file(path, how.skim, &cause);
    if (!stream)
        return wp_fail(error, "%s: %s", path, cause.text);
    setvbuf(stream, NULL, _IONBF, 0);
    bool whole = read_stream(stream, path, how, run_id, visit, context, error);
    fclose(stream);
    return whole;
}

bool wp_read_own_records(const char *path, const wp_record_layout *layouts, uint64_t *run_id,
                         wp_record_visitor *visit, void *context, wp_error *error)
{
    return read_file(path, (reading){layouts}, run_id, visit, context, error);
}

bool wp_skim_results_file(const char *path, wp_skim *skim, uint64_t *run_id,
                          wp_record_visitor *visit, void *context, wp_error *error)
{
    return read_file(path, (reading){.skim = skim}, run_id, visit, context, error);
}

bool wp_read_results_file(const char *path, uint64_t *run_id, wp_record_visitor *visit,
                          void *context, wp_error *error)
{
    return wp_read_own_records(path, NULL, run_id, visit, context, error);
}

bool wp_read_results(FILE *stream, const char *name, uint64_t *run_id, wp_record_visitor *visit,
                     void *context, wp_error *error)
{
    return read_stream(stream, name, (reading){0}, run_id, visit, context, error);
}
