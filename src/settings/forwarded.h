/* How `wattpath run` tells the library, inside a launcher, which variables the ranks need. */
#pragma once

/* Their names, with commas between them. */
#define WP_FORWARDED_VARIABLE "WATTPATH_FORWARDED"
