/*
 * Named regions, each of which gets its own time, joules and efficiency in wattpath's report.
 *
 * There is nothing to link but libdl, which glibc has built in from 2.34 on. Without wattpath, the
 * calls do nothing. Any thread may make them, at any time, though not from a signal handler.
 */
#ifndef WATTPATH_H
#define WATTPATH_H

#include <dlfcn.h>
#include <stddef.h>
#include <string.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef void wattpath_region_hook(const char *name, size_t length, int begins);

static inline void wattpath_region_ignore(const char *name, size_t length, int begins)
{
    (void)name, (void)length, (void)begins;
}

static inline void wattpath_region_tell(const char *name, int begins)
{
    static wattpath_region_hook *found;
    wattpath_region_hook *hook = __atomic_load_n(&found, __ATOMIC_RELAXED);
    if (!hook) {
        void *symbol = dlsym(NULL, "wattpath_region_mark");
        hook = wattpath_region_ignore;
        if (symbol)
            memcpy(&hook, &symbol, sizeof hook);
        else
            dlerror();
        __atomic_store_n(&found, hook, __ATOMIC_RELAXED);
    }
    if (name)
        hook(name, strlen(name), begins);
}

/*
 * A region covers all threads of the rank, from its first begin to the end that matches it. Regions
 * may nest, overlap and recur. The name is copied, without the blanks around it.
 */
static inline void wattpath_region_begin(const char *name)
{
    wattpath_region_tell(name, 1);
}

static inline void wattpath_region_end(const char *name)
{
    wattpath_region_tell(name, 0);
}

#ifdef __cplusplus
}

#include <string>

namespace wattpath
{

/* A region that lasts as long as this object. */
class region
{
  public:
    explicit region(const std::string &name) : name_(name)
    {
        wattpath_region_begin(name_.c_str());
    }

    ~region()
    {
        wattpath_region_end(name_.c_str());
    }

    region(const region &) = delete;
    region &operator=(const region &) = delete;

  private:
    std::string name_;
};

} // namespace wattpath
#endif

#endif
