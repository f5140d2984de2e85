#include "output/pprof/gzip.h"

/* zlib's way to ask for a gzip header, and the level of memory that it takes by default. */
enum { GZIP_WINDOW_BITS = MAX_WBITS + 16, MEMORY_LEVEL = 8 };

static void drain(wp_gzip *gzip, int flush)
{
    unsigned char packed[4096];
    do {
        gzip->state.next_out = packed;
        gzip->state.avail_out = sizeof packed;
        deflate(&gzip->state, flush);
        fwrite(packed, 1, sizeof packed - gzip->state.avail_out, gzip->stream);
    } while (gzip->state.avail_out == 0);
    gzip->state.next_out = NULL;
}

static void append(ProtobufCBuffer *buffer, size_t size, const uint8_t *data)
{
    wp_gzip *gzip = (wp_gzip *)buffer;
    gzip->state.next_in = data;
    gzip->state.avail_in = (uInt)size;
    drain(gzip, Z_NO_FLUSH);
}

bool wp_gzip_begin(wp_gzip *gzip, FILE *stream)
{
    *gzip = (wp_gzip){{append}, stream};
    return deflateInit2(&gzip->state, Z_DEFAULT_COMPRESSION, Z_DEFLATED, GZIP_WINDOW_BITS,
                        MEMORY_LEVEL, Z_DEFAULT_STRATEGY) == Z_OK;
}

void wp_gzip_end(wp_gzip *gzip)
{
    drain(gzip, Z_FINISH);
    deflateEnd(&gzip->state);
}
