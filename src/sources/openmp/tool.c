#include "sources/openmp/tool.h"

#include "base/scoped.h"
#include "job/solo.h"
#include "job/source.h"
#include "ledger/recorder.h"

#include <pthread.h>

/* The values of omp_control_tool_t, which the standard fixes. */
enum { CONTROL_START = 1, CONTROL_PAUSE = 2, CONTROL_END = 4 };

static bool wanted, keeps_libgomp;

static void read_settings(void)
{
    WP_KEEP_ERRNO;
    static wp_settings settings;
    wp_settings_load(&settings, NULL, NULL);
    if (wp_this_job.product->configure)
        wp_this_job.product->configure(&settings);
    wanted = settings.measure & WP_MEASURES_OF_STATE;
    keeps_libgomp = settings.keep_libgomp;
}

bool wp_openmp_is_wanted(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, read_settings);
    return wanted;
}

bool wp_openmp_keeps_libgomp(void)
{
    return wp_openmp_is_wanted() && keeps_libgomp;
}

bool wp_openmp_control(uint64_t command)
{
    bool marks = command == CONTROL_START || command == CONTROL_PAUSE || command == CONTROL_END;
    if (!marks || !wp_openmp_is_wanted())
        return false;
    if (!atomic_load(&wp_recorder.recording))
        wp_solo_start(false);
    wp_recorder_measure(command == CONTROL_START);
    if (command == CONTROL_END && wp_this_job.product->after_openmp_end)
        wp_this_job.product->after_openmp_end();
    return true;
}
