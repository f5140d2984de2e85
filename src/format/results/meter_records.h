/* What a finished meter contributes to its node's file. */
#pragma once

#include "energy/meter.h"
#include "format/results/writer.h"

/* `meter` may be NULL, if energy was not measured. */
void wp_write_thread(wp_writer *writer, int64_t useful_ns, const wp_meter *meter, size_t thread);
void wp_write_energy(wp_writer *writer, const wp_meter *meter);

/* The node's energy over time. */
void wp_write_power(wp_writer *writer, const wp_meter *meter);
