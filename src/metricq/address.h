/* Where a MetricQ broker is, and how to log in. */
#pragma once

#include "base/log.h"

typedef struct {
    bool is_secure;
    int port;
    char host[256], vhost[256], user[256], password[256];
} wp_address;

/* `error` never repeats the text, which may hold a password. */
bool wp_address_parse(wp_address *address, const char *url, wp_error *error);

/* The manager's dataServerAddress, with the login of `management`. */
bool wp_address_of_data(wp_address *data, const wp_address *management, const char *given,
                        wp_error *error);
