#include "analysis/parts/words.h"

#include "analysis/parts/safe_text.h"
#include "base/text.h"

#include <ctype.h>
#include <limits.h>
#include <locale.h>
#include <math.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>

wp_figure wp_say_figure(const char *format, ...)
{
    wp_figure figure;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(figure.text, sizeof figure.text, format, arguments);
    va_end(arguments);
    return figure;
}

double wp_round(double value, int decimals, wp_rounding rounding)
{
    if (rounding == WP_ROUND_NEAREST)
        return value;
    double scale = pow(10, decimals), scaled = value * scale;
    /* In binary, 0.29 is a little less than that, and must not become 0.28. */
    if (fabs(scaled - round(scaled)) <= 1e-9 * fabs(scaled))
        return round(scaled) / scale;
    return (rounding == WP_ROUND_DOWN ? floor(scaled) : ceil(scaled)) / scale;
}

static double to_three_digits(double value, wp_rounding rounding)
{
    if (rounding == WP_ROUND_NEAREST || !(value > 0) || isinf(value))
        return value;
    return wp_round(value, 2 - (int)floor(log10(value)), rounding);
}

static wp_figure with_unit(double value, const char *prefix, const char *unit, wp_rounding rounding)
{
    int decimals = value == 0 ? 0 : (value < 9.995) + (value < 99.95);
    return wp_say_figure("%.*f %s%s", decimals, wp_round(value, decimals, rounding), prefix, unit);
}

static wp_figure with_small_prefix(double value, const char *unit, wp_rounding rounding)
{
    static const char *const prefixes[] = {"", "m", "u", "n"};
    size_t step = 0;
    for (; value > 0 && value < 0.9995 && step + 1 < WP_COUNT_OF(prefixes); step++)
        value *= 1e3;
    return wp_round(value, 2, rounding) < 0.005 ? with_unit(0, "", unit, rounding)
                                                : with_unit(value, prefixes[step], unit, rounding);
}

wp_figure wp_say_rounded_seconds(double seconds, wp_rounding rounding)
{
    const double hour = 3600;
    bool in_hours = seconds >= 10 * hour;
    double value = in_hours ? seconds / hour : seconds;
    if (value < 1000)
        value = to_three_digits(value, rounding);
    return in_hours ? with_unit(value, "", "h", rounding) : with_small_prefix(value, "s", rounding);
}

wp_figure wp_say_rounded_amount(double amount, const char *unit, wp_rounding rounding)
{
    static const char *const prefixes[] = {"", "k", "M", "G", "T", "P", "E"};
    size_t step = 0;
    amount = to_three_digits(amount, rounding);
    for (; amount >= 999.5 && step + 1 < WP_COUNT_OF(prefixes); step++)
        amount /= 1e3;
    return step ? with_unit(amount, prefixes[step], unit, rounding)
                : with_small_prefix(amount, unit, rounding);
}

wp_figure wp_say_rounded_bytes(double bytes, wp_rounding rounding)
{
    return bytes < 1000 ? wp_say_figure("%d B", (int)wp_round(bytes, 0, rounding))
                        : wp_say_rounded_amount(bytes, "B", rounding);
}

wp_figure wp_say_seconds(double seconds)
{
    return wp_say_rounded_seconds(seconds, WP_ROUND_NEAREST);
}

wp_figure wp_say_amount(double amount, const char *unit)
{
    return wp_say_rounded_amount(amount, unit, WP_ROUND_NEAREST);
}

wp_figure wp_say_bytes(double bytes)
{
    return wp_say_rounded_bytes(bytes, WP_ROUND_NEAREST);
}

void wp_say(wp_sentence *sentence, const char *format, ...)
{
    /* With room for the whole of a character that just fails to fit. */
    char given[sizeof sentence->text + MB_LEN_MAX];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(given, sizeof given, format, arguments);
    va_end(arguments);
    char *valid = wp_safe_text(given, WP_TEXT_VALID);
    const char *text = valid ? valid : given;
    size_t length = strlen(sentence->text);
    wp_copy_text(sentence->text + length,
                 wp_whole_characters(text, sizeof sentence->text - 1 - length) + 1, text);
    free(valid);
}

wp_sentence wp_say_within(const char *text, size_t bytes)
{
    static const char ellipsis[] = "...";
    wp_sentence words = {0};
    char *valid = wp_safe_text(text, WP_TEXT_VALID);
    text = valid ? valid : text;
    size_t length = strlen(text), half = (bytes - strlen(ellipsis)) / 2;
    const char *end = length > bytes ? text + length - half : text;
    while (wp_continues_character(*end))
        end++;
    if (length > bytes)
        wp_say(&words, "%.*s%s", (int)wp_whole_characters(text, half), text, ellipsis);
    wp_say(&words, "%s", end);
    free(valid);
    return words;
}

static int screen_columns = WP_SCREEN_COLUMNS;

int wp_screen_columns(void)
{
    return screen_columns;
}

void wp_set_screen_columns(int columns)
{
    screen_columns = columns;
}

/* The text is UTF-8 whatever the user's locale is. */
static int columns_of(const char *character, int bytes)
{
    static locale_t utf8;
    if (!utf8)
        utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
    locale_t before = uselocale(utf8);
    wchar_t code = 0;
    bool is_valid = mbrtowc(&code, character, (size_t)bytes, &(mbstate_t){0}) == (size_t)bytes;
    int columns = is_valid ? wcwidth(code) : 1;
    uselocale(before);
    return columns < 0 ? 1 : columns;
}

wp_character wp_first_character(const char *text)
{
    int bytes = 1;
    if ((unsigned char)*text < 0x80)
        return (wp_character){1, 1};
    while (wp_continues_character(text[bytes]))
        bytes++;
    return (wp_character){bytes, columns_of(text, bytes)};
}

int wp_text_columns(const char *text)
{
    int columns = 0;
    for (wp_character next; *text; text += next.bytes) {
        next = wp_first_character(text);
        columns += next.columns;
    }
    return columns;
}

static bool is_one_of(const char *word, size_t length, const char *list)
{
    for (const char *item = list; *item; item += strcspn(item, " "), item += *item == ' ')
        if (strcspn(item, " ") == length && strncmp(item, word, length) == 0)
            return true;
    return false;
}

/* A figure stays on one line with its unit, and a rank with its number. */
static size_t unbroken_length(const char *text)
{
    static const char units[] = "ns us ms s h nJ uJ mJ J kJ MJ GJ TJ mW W kW MW B kB MB GB TB PB";
    size_t length = strcspn(text, " ");
    if (!length || !text[length])
        return length;
    const char *next = text + length + 1;
    bool is_bound = isdigit((unsigned char)text[length - 1])
                        ? is_one_of(next, strcspn(next, " ,.;:)"), units)
                        : isdigit((unsigned char)*next) && is_one_of(text, length, "rank ranks");
    return is_bound ? length + 1 + strcspn(next, " ") : length;
}

void wp_print_paragraph(FILE *stream, const char *lead, const char *text)
{
    char *safe = wp_safe_text(text, WP_TEXT_PRINTABLE);
    int indent = fprintf(stream, "%s", lead), column = indent;
    for (char *word = safe, *rest; word; word = rest) {
        char *end = word + unbroken_length(word);
        rest = *end ? end + 1 : NULL;
        *end = '\0';
        int width = wp_text_columns(word);
        if (column > indent && column + 1 + width > screen_columns) {
            fprintf(stream, "\n%*s", indent, "");
            column = indent;
        } else if (column > indent) {
            fputc(' ', stream);
            column++;
        }
        fputs(word, stream);
        column += width;
    }
    fputc('\n', stream);
    free(safe);
}

void wp_print_rule(FILE *stream, const char *title)
{
    for (int column = fprintf(stream, "\n-- %s ", title) - 1; column < screen_columns; column++)
        fputc('-', stream);
    fputc('\n', stream);
}

int wp_print_within(FILE *stream, const char *text, int columns)
{
    static const char ellipsis[] = "...";
    char *safe = wp_safe_text(text, WP_TEXT_PRINTABLE);
    if (!safe)
        return columns;
    int unused = columns - wp_text_columns(safe);
    int left = unused < 0 ? columns - (int)strlen(ellipsis) : columns;
    const char *end = safe;
    for (wp_character next; *end && (next = wp_first_character(end)).columns <= left;
         end += next.bytes)
        left -= next.columns;
    fwrite(safe, 1, (size_t)(end - safe), stream);
    if (unused < 0)
        fputs(ellipsis, stream);
    free(safe);
    return WP_MAX(left, 0);
}

void wp_print_cell(FILE *stream, const char *text, int columns)
{
    fputs("  ", stream);
    fprintf(stream, "%*s", wp_print_within(stream, text, columns - 2), "");
}
