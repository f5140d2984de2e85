#include "format/results/record.h"

#define LAYOUT(kind, word, type, member, owner) [kind] = {word, type##_fields, owner},

const wp_record_layout wp_record_layouts[WP_RECORD_KINDS] = {WP_RECORDS(LAYOUT)};
