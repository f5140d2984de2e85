/*
 * Prints the CPU time that a node's first rank spends in its meters, by the node's threads. The
 * node is made up, so reading the sensors and asking where the threads are cost nothing here.
 */
#include "made_up_node.h"

#include <stdio.h>

enum { ROUNDS = 5 };

static double time_us(void work(void))
{
    int64_t began_ns = wp_thread_cpu_ns();
    work();
    return (double)(wp_thread_cpu_ns() - began_ns) / WP_NS_PER_US;
}

static void keep_least(double *least, double value)
{
    *least = *least > 0 ? WP_MIN(*least, value) : value;
}

static void print_row(size_t threads, bool has_core_counters)
{
    double first_us = 0, sample_us = 0, save_us = 0;
    for (int round = 0; round < ROUNDS; round++) {
        open_node(threads, has_core_counters);
        keep_least(&first_us, time_us(sample_node));
        for (int i = 0; i < 2; i++) {
            keep_least(&sample_us, time_us(sample_node));
            keep_least(&save_us, time_us(save_node));
        }
        close_node();
    }
    printf("%-10s%8zu%14.1f%14.1f%14.1f\n", has_core_counters ? "cores" : "packages", threads,
           first_us, sample_us, save_us);
}

int main(void)
{
    printf("%-10s%8s%14s%14s%14s\n", "counters", "threads", "first, us", "sample, us", "save, us");
    for (int by_core = 0; by_core < 2; by_core++)
        for (size_t threads = 16; threads <= 1024; threads *= 4)
            print_row(threads, by_core);
    return 0;
}
