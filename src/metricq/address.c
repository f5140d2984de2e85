#include "metricq/address.h"

#include "base/text.h"

#include <amqp.h>
#include <string.h>

enum { URL_LIMIT = 1024 };

/* MetricQ's URLs may have a query and slashes in the vhost, which rabbitmq-c refuses. */
static void normalise(char *target, const char *url)
{
    const char *scheme_end = strstr(url, "://"), *at = strrchr(url, '@');
    const char *host = at ? at : scheme_end ? scheme_end + 3 : url;
    const char *vhost = strchr(host, '/');
    for (const char *letter = url; *letter && !(letter > host && *letter == '?'); letter++) {
        if (vhost && letter > vhost && *letter == '/')
            target = stpcpy(target, "%2F");
        else
            *target++ = (char)(scheme_end && letter < scheme_end ? *letter | ' ' : *letter);
    }
    *target = '\0';
}

bool wp_address_parse(wp_address *address, const char *url, wp_error *error)
{
    char text[3 * URL_LIMIT];
    struct amqp_connection_info parts;
    if (strlen(url) >= URL_LIMIT)
        return wp_fail(error, "it is longer than %d bytes", URL_LIMIT - 1);
    normalise(text, url);
    /* A password with a slash in it would pass for a port and a vhost, and so reach the log. */
    if (amqp_parse_url(text, &parts) != AMQP_STATUS_OK || strchr(parts.vhost, '@') ||
        parts.port <= 0 || strpbrk(parts.host, " \t\r\n"))
        return wp_fail(error, "expected amqp[s]://USER:PASSWORD@HOST[:PORT][/VHOST], with %%XX for "
                              "any of / : @ # ? %% in the password");
    *address = (wp_address){parts.ssl, parts.port};
    wp_copy_text(address->host, sizeof address->host, parts.host);
    wp_copy_text(address->vhost, sizeof address->vhost, *parts.vhost ? parts.vhost : "/");
    wp_copy_text(address->user, sizeof address->user, parts.user);
    wp_copy_text(address->password, sizeof address->password, parts.password);
    return true;
}

bool wp_address_of_data(wp_address *data, const wp_address *management, const char *given,
                        wp_error *error)
{
    static const char prefix[] = "vhost:";
    wp_error cause;
    if (strncmp(given, prefix, strlen(prefix)) == 0) {
        const char *vhost = given + strlen(prefix);
        *data = *management;
        wp_copy_text(data->vhost, sizeof data->vhost, vhost + (vhost[0] == '/' && vhost[1]));
        return true;
    }
    if (!wp_address_parse(data, given, &cause))
        return wp_fail(error, "the manager named a data server that is no AMQP URL");
    memcpy(data->user, management->user, sizeof data->user);
    memcpy(data->password, management->password, sizeof data->password);
    return true;
}
