/* A buffer for protobuf-c that compresses into a stream, whose errors are left for its owner. */
#pragma once

#define ZLIB_CONST
#include <protobuf-c/protobuf-c.h>
#include <stdbool.h>
#include <stdio.h>
#include <zlib.h>

typedef struct {
    ProtobufCBuffer buffer;
    FILE *stream;
    z_stream state;
} wp_gzip;

/* False for want of memory. It must not move until it has ended. */
bool wp_gzip_begin(wp_gzip *gzip, FILE *stream);
void wp_gzip_end(wp_gzip *gzip);
