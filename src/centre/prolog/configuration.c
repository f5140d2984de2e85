#include "centre/prolog/configuration.h"

#include "base/centre.h"
#include "base/text.h"

#include <ctype.h>
#include <string.h>

#define FIELD(type, member) WP_SETTING_IN(wp_configuration, type, member)

static const wp_setting own_keys[] = {
    {"installation", FIELD(PATH, installation)},
    {"results", FIELD(PATH, results)},
    {"syslog", FIELD(PATH, syslog), .fallback = "/dev/log"},
    {"skip", FIELD(LIST, skip)},
    {"patience", FIELD(DURATION, patience_ns), .fallback = "5s", .least = 0.01, .most = 3600},
};

static const wp_setting *find(const wp_setting *table, size_t count, const char *key)
{
    for (size_t i = 0; i < count; i++)
        if (strcmp(table[i].name, key) == 0)
            return &table[i];
    return NULL;
}

/* As an option or a variable would be typed, too. */
static char *plain_key(char *key)
{
    key = wp_trim(key);
    for (char *letter = key; *letter; letter++)
        *letter = (char)(*letter == '_' ? '-' : tolower((unsigned char)*letter));
    return key + strspn(key, "-");
}

static char *plain_value(char *value)
{
    value = wp_trim(value);
    size_t length = strlen(value);
    if (length < 2 || !strchr("\"'", *value) || value[length - 1] != *value)
        return value;
    value[length - 1] = '\0';
    return value + 1;
}

static bool export_option(const wp_setting *option, const char *value, FILE *exports,
                          wp_error *error)
{
    static wp_settings scratch;
    /* Slurm reads a longer line in pieces. */
    if (strlen(value) > 1023)
        return wp_fail(error, "the value is too long");
    if (!wp_setting_parse(option, value, &scratch, error))
        return false;
    fputs("export " WP_CENTRE_PREFIX, exports);
    for (const char *letter = option->name; *letter; letter++)
        fputc(*letter == '-' ? '_' : toupper((unsigned char)*letter), exports);
    fprintf(exports, "=%s\n", value);
    return true;
}

static bool use_line(wp_configuration *configuration, char *line, FILE *exports, wp_error *error)
{
    const char *key = plain_key(strsep(&line, "="));
    if (!line)
        return wp_fail(error, "expected KEY = VALUE");
    const char *value = plain_value(line);
    const wp_setting *own = find(own_keys, WP_COUNT_OF(own_keys), key);
    const wp_setting *option = find(wp_general_settings.table, wp_general_settings.count, key);
    const wp_setting *setting = own ? own : option;
    if (!setting || strcmp(key, "output") == 0)
        return wp_fail(error, "unknown key '%.100s'", key);
    /* Each task has a working directory of its own. */
    if (setting->type == WP_SETTING_PATH && *value != '/')
        return wp_fail(error, "expected an absolute path");
    return own ? wp_setting_parse(own, value, configuration, error)
               : export_option(option, value, exports, error);
}

static char *without_comment(char *line)
{
    for (char *mark = line; (mark = strchr(mark, '#')); mark++)
        if (mark == line || isspace((unsigned char)mark[-1])) {
            *mark = '\0';
            break;
        }
    return wp_trim(line);
}

void wp_configuration_parse(wp_configuration *configuration, char *text, FILE *exports,
                            wp_complaint *complain, void *context)
{
    wp_error error, message;
    *configuration = (wp_configuration){0};
    for (size_t i = 0; i < WP_COUNT_OF(own_keys); i++)
        if (own_keys[i].fallback)
            wp_setting_parse(&own_keys[i], own_keys[i].fallback, configuration, &error);
    for (int number = 1; text; number++) {
        char *line = without_comment(strsep(&text, "\n"));
        if (!*line || use_line(configuration, line, exports, &error))
            continue;
        wp_fail(&message, "line %d: %.900s", number, error.text);
        complain(context, false, message.text);
    }
}

bool wp_configuration_check(const wp_configuration *configuration, wp_error *error)
{
    if (!*configuration->installation || !*configuration->results)
        return wp_fail(error, "the configuration needs both 'installation' and 'results'");
    return !strpbrk(configuration->installation, " \t:;$") ||
           wp_fail(error, "nothing can be preloaded from a path with a blank, ':', ';' or '$'");
}
