#include "analysis/parts/words.h"

#include "analysis/parts/safe_text.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

wp_figure wp_say_figure(const char *format, ...)
{
    wp_figure figure;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(figure.text, sizeof figure.text, format, arguments);
    va_end(arguments);
    return figure;
}

static wp_figure with_unit(double value, const char *prefix, const char *unit)
{
    int decimals = value == 0 ? 0 : (value < 9.995) + (value < 99.95);
    return wp_say_figure("%.*f %s%s", decimals, value, prefix, unit);
}

static wp_figure with_small_prefix(double value, const char *unit)
{
    static const char *const prefixes[] = {"", "m", "u", "n"};
    size_t step = 0;
    for (; value > 0 && value < 0.9995 && step + 1 < WP_COUNT_OF(prefixes); step++)
        value *= 1e3;
    return value < 0.005 ? with_unit(0, "", unit) : with_unit(value, prefixes[step], unit);
}

wp_figure wp_say_seconds(double seconds)
{
    const double hour = 3600;
    return seconds >= 10 * hour ? with_unit(seconds / hour, "", "h")
                                : with_small_prefix(seconds, "s");
}

wp_figure wp_say_amount(double amount, const char *unit)
{
    static const char *const prefixes[] = {"", "k", "M", "G", "T", "P", "E"};
    size_t step = 0;
    for (; amount >= 999.5 && step + 1 < WP_COUNT_OF(prefixes); step++)
        amount /= 1e3;
    return step ? with_unit(amount, prefixes[step], unit) : with_small_prefix(amount, unit);
}

wp_figure wp_say_bytes(double bytes)
{
    return bytes < 1000 ? wp_say_figure("%d B", (int)bytes) : wp_say_amount(bytes, "B");
}

void wp_say(wp_sentence *sentence, const char *format, ...)
{
    size_t length = strlen(sentence->text);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(sentence->text + length, sizeof sentence->text - length, format, arguments);
    va_end(arguments);
}

static int starts_character(char byte)
{
    return ((unsigned char)byte & 0xc0) != 0x80;
}

static int count_characters(const char *text)
{
    int count = 0;
    for (; *text; text++)
        count += starts_character(*text);
    return count;
}

void wp_print_paragraph(FILE *stream, const char *lead, const char *text)
{
    char *safe = wp_safe_text(text, WP_TEXT_PRINTABLE), *rest = safe;
    int indent = fprintf(stream, "%s", lead), column = indent;
    for (const char *word; (word = strsep(&rest, " "));) {
        int width = count_characters(word);
        if (column > indent && column + 1 + width > WP_SCREEN_COLUMNS) {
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

int wp_print_within(FILE *stream, const char *text, int columns)
{
    static const char ellipsis[] = "...";
    char *safe = wp_safe_text(text, WP_TEXT_PRINTABLE);
    if (!safe)
        return columns;
    int unused = columns - count_characters(safe);
    int left = unused < 0 ? columns - (int)strlen(ellipsis) : columns;
    for (const char *byte = safe; *byte && (left -= starts_character(*byte)) >= 0; byte++)
        fputc(*byte, stream);
    if (unused < 0)
        fputs(ellipsis, stream);
    free(safe);
    return WP_MAX(unused, 0);
}

void wp_print_cell(FILE *stream, const char *text, int columns)
{
    fputs("  ", stream);
    fprintf(stream, "%*s", wp_print_within(stream, text, columns - 2), "");
}
