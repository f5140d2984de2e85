#include "output/json/cpu_wait.h"

#include "analysis/cpu_verdict.h"
#include "output/json/values.h"

json_t *wp_json_cpu_wait(const wp_summary *summary)
{
    if (!summary->cpu_wait.is_notable)
        return json_null();
    const wp_cpu_wait_words *words = wp_cpu_wait_words_of(summary);
    return OBJECT({"is_largest_loss", json_boolean(summary->cpu_wait.is_largest_loss)},
                  {"cause", json_string(words->key)},
                  {"most_seconds", json_real(summary->cpu_wait.most_seconds)},
                  {"meaning", json_string(words->meaning)},
                  {"finding", json_string(wp_say_cpu_wait(summary).text)},
                  {"advice", json_string(words->advice)});
}

json_t *wp_json_shared_cpus(const wp_summary *summary, size_t index)
{
    const wp_shared_cpus *shared = &summary->cpu_wait.shared.items[index];
    return OBJECT({"node", json_integer(summary->nodes.items[shared->node].index)},
                  {"cpus", json_string(shared->record.cpus)},
                  {"ranks", json_string(shared->record.ranks)},
                  {"threads", json_integer(shared->record.threads)},
                  {"wait_seconds", seconds_if(true, shared->record.wait_ns)});
}

json_t *wp_json_node_cpus(const wp_node_summary *node)
{
    const wp_cpus_record *cpus = &node->cpus;
    if (!node->has_cpus)
        return json_null();
    return OBJECT({"online", json_integer(cpus->online)},
                  {"allocated", total_if(cpus->allocated, cpus->allocated)},
                  {"allowed", json_integer(cpus->allowed)},
                  {"quota", real_if(cpus->quota_millicpus, (double)cpus->quota_millicpus / 1e3)});
}
