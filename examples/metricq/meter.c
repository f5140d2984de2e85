/*
 * A simulated power meter for MetricQ. It shows 100 W, and 50 W more for each followed process
 * whose main thread is running. scripts/metricq-stand starts it, and describes its arguments.
 */
#include "base/clock.h"
#include "base/files.h"
#include "base/text.h"
#include "source.h"

#include <dirent.h>
#include <err.h>
#include <fcntl.h>
#include <math.h>
#include <string.h>
#include <sys/prctl.h>
#include <time.h>
#include <unistd.h>

enum { FOLLOWED_LIMIT = 64, CHUNKS_PER_SECOND = 10, LOOK_NS = 100000 };

static struct {
    int descriptors[FOLLOWED_LIMIT], count;
} followed;

static void find_processes(const char *name)
{
    while (followed.count)
        close(followed.descriptors[--followed.count]);
    DIR *all = opendir("/proc");
    for (const struct dirent *entry;
         all && (entry = readdir(all)) && followed.count < FOLLOWED_LIMIT;) {
        char found[32], path[PATH_MAX];
        if (*entry->d_name > '9' ||
            !wp_read_text(found, sizeof found, "/proc/%s/comm", entry->d_name) ||
            strncmp(found, name, 15) != 0 ||
            !wp_path(path, "/proc/%s/task/%s/stat", entry->d_name, entry->d_name))
            continue;
        int descriptor = open(path, O_RDONLY);
        if (descriptor >= 0)
            followed.descriptors[followed.count++] = descriptor;
    }
    if (all)
        closedir(all);
}

static double true_watts(void)
{
    double watts = 100;
    for (int i = 0; i < followed.count; i++) {
        char text[64] = "";
        if (pread(followed.descriptors[i], text, sizeof text - 1, 0) > 0 && strstr(text, ") R"))
            watts += 50;
    }
    return watts;
}

static int64_t wall_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return now.tv_sec * WP_NS_PER_S + now.tv_nsec;
}

static double number(const char *text)
{
    double value;
    if (!wp_parse_number(text, &value))
        errx(2, "'%s' is no number", text);
    return value;
}

int main(int count, char **words)
{
    const char *url = getenv("METRICQ_SERVER");
    if (count != 9 || !url)
        errx(2, "usage: METRICQ_SERVER=URL metricq-meter TOKEN METRIC PROCESS RATE OFFSET DRIFT "
                "NOISE GAPS");
    double rate_hz = number(words[4]), offset_ns = 1e9 * number(words[5]),
           drift = 1e-6 * number(words[6]);
    double noise_w = number(words[7]), gaps = number(words[8]);
    size_t size = (size_t)WP_MAX(rate_hz / CHUNKS_PER_SECOND, 1), filled = 0;
    int64_t *times_ns = calloc(size, sizeof *times_ns);
    double *watts = calloc(size, sizeof *watts);
    if (!times_ns || !watts || rate_hz <= 0)
        errx(2, "the rate is out of range");
    source out;
    source_open(&out, url, words[1], words[2], rate_hz, size);
    prctl(PR_SET_TIMERSLACK, 1);
    int64_t begin_ns = wall_ns(), taken = 0, searched_ns = 0;
    printf("%lld\n", (long long)begin_ns);
    fflush(stdout);
    for (;; wp_sleep_ns(WP_MAX(LOOK_NS, (int64_t)(2e8 / rate_hz)))) {
        double level_w = true_watts();
        int64_t since_ns = wall_ns() - begin_ns;
        for (double due_ns; (due_ns = 1e9 * (double)taken / rate_hz) <= (double)since_ns; taken++) {
            times_ns[filled] = begin_ns + (int64_t)(due_ns * (1 + drift) + offset_ns);
            watts[filled++] = level_w + noise_w * sqrt(12) * (drand48() - 0.5);
            if (filled == size && drand48() >= gaps)
                source_send(&out, times_ns, watts, size);
            filled %= size;
        }
        if (since_ns - searched_ns > WP_NS_PER_S / 5) {
            find_processes(words[3]);
            searched_ns = since_ns;
        }
    }
}
