#include "analysis/profile/libraries.h"

#include <string.h>

/* The lists have a blank after each word. */
static bool is_listed(const char *list, const char *word, size_t length)
{
    for (; *list; list = strchr(list, ' ') + 1)
        if (strcspn(list, " ") == length && strncmp(list, word, length) == 0)
            return true;
    return false;
}

static bool begins_with_any(const char *text, const char *list)
{
    for (; *list; list = strchr(list, ' ') + 1)
        if (strncmp(text, list, strcspn(list, " ")) == 0)
            return true;
    return false;
}

wp_library wp_library_of(const char *module)
{
    const char *file = basename(module);
    size_t stem = strcspn(file, ".-");
    if (begins_with_any(file, "[vdso] linux-vdso. "))
        return WP_LIBRARY_OTHER;
    if (!strstr(file, ".so"))
        return WP_LIBRARY_NONE;
    if (is_listed("libc libpthread ld ld64 ", file, stem))
        return WP_LIBRARY_C;
    if (is_listed("libgomp libomp libomp5 libiomp5 libnvomp ", file, stem))
        return WP_LIBRARY_OPENMP;
    return is_listed("libm libmvec librt libdl libgcc_s libatomic libstdc++ libc++ libc++abi "
                     "libgfortran libquadmath libflang libifcore libifcoremt libimf libsvml "
                     "libintlc libirc ",
                     file, stem)
               ? WP_LIBRARY_OTHER
               : WP_LIBRARY_NONE;
}

bool wp_is_library_code(const wp_hotspot *function)
{
    return wp_library_of(function->module) != WP_LIBRARY_NONE ||
           begins_with_any(function->name, "std:: __gnu_cxx:: _gfortran_ ") ||
           (function->is_inlined &&
            begins_with_any(function->file, "/usr/include/ /usr/lib/ /usr/lib64/ /usr/bin/../ "));
}

/* The C library has variants, such as __fprintf_chk, pwrite64 and __isoc99_fscanf. */
static bool is_variant_of(const char *name, const char *list)
{
    name += strspn(name, "_");
    if (begins_with_any(name, "isoc99_ isoc23_ libc_ "))
        name = strchr(name, '_') + 1;
    size_t stem = strcspn(name, "_6");
    const char *ending = name + stem;
    return is_listed(list, name, stem) &&
           (!*ending || begins_with_any(ending, "64 _chk _unlocked _nocancel "));
}

static bool is_io_routine(const char *name)
{
    return is_variant_of(name, "read write pread pwrite readv writev preadv pwritev open openat "
                               "creat close fsync fdatasync sync syncfs msync lseek ftruncate "
                               "fallocate sendfile stat fstat lstat rename unlink mkdir fopen "
                               "freopen fclose fflush fread fwrite fseek fseeko printf fprintf "
                               "vprintf vfprintf dprintf puts fputs putc fputc putchar scanf "
                               "fscanf vfscanf fgets getc fgetc getline getdelim ") ||
           begins_with_any(name, "_gfortran_st_ _gfortran_transfer_ _gfortran_flush std::ostream:: "
                                 "std::istream:: std::basic_ostream< std::basic_istream< "
                                 "std::basic_filebuf< std::basic_ofstream< std::basic_ifstream< "
                                 "std::basic_fstream< std::__basic_file< std::__ostream_insert< "
                                 "std::endl< std::getline< ");
}

wp_doing wp_doing_of(const wp_hotspot *function)
{
    /* libgfortran's entry points for I/O jump to code without a symbol, which lies among them. */
    bool is_telling = !function->is_nearest || begins_with_any(function->symbol, "_gfortran_ ");
    if (!is_telling || !wp_is_library_code(function))
        return WP_DOING_WORK;
    if (is_io_routine(function->symbol))
        return WP_DOING_IO;
    return is_variant_of(function->symbol, "sleep usleep nanosleep pause ") ||
                   begins_with_any(function->symbol, "clock_nanosleep thrd_sleep ")
               ? WP_DOING_SLEEP
               : WP_DOING_WORK;
}
