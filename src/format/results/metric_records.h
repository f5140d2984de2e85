/* The records of the metrics that plugins have given. */
#pragma once

#include "format/results/writer.h"
#include "metrics/series.h"

void wp_write_metric(wp_writer *writer, const wp_metric_summary *summary);
