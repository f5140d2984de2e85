#include "analysis/changes/account.h"

#include "analysis/causes.h"
#include "analysis/changes/later_steps.h"
#include "analysis/loss_site.h"
#include "analysis/naming/symbols.h"
#include "analysis/parts/lists.h"
#include "analysis/path_estimate.h"
#include "analysis/profile/cxx_names.h"
#include "analysis/profile/verdict_words.h"
#include "base/clock.h"
#include "base/text.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

static bool keep_texts(wp_names *names, wp_cost *cost)
{
    cost->module = cost->module ? basename(cost->module) : NULL;
    cost->file = cost->file ? basename(cost->file) : NULL;
    const char **texts[] = {&cost->name, &cost->kind,     &cost->module,
                            &cost->file, &cost->build_id, &cost->label};
    for (size_t i = 0; i < WP_COUNT_OF(texts); i++)
        if (!(*texts[i] = wp_names_keep(names, *texts[i] ? *texts[i] : "")))
            return false;
    return true;
}

/* A function's line is only its hottest, which may be another in the next step. */
static uint64_t identity_of(const wp_cost *cost, wp_cost_kind kind)
{
    int64_t position = cost->line ? cost->line : cost->address;
    return wp_joint_key(
        wp_joint_key(wp_name_key(cost->name), wp_name_key(cost->kind), wp_name_key(cost->module)),
        wp_name_key(cost->file), kind == WP_COSTS_OF_SITES ? (uint64_t)position : 0);
}

/* Gives the account's entry, with `more` added to it. NULL for want of memory. */
static wp_cost *add_cost(wp_account *account, wp_cost_kind kind, wp_cost more)
{
    wp_costs *costs = &account->costs[kind];
    if (!keep_texts(account->names, &more))
        return NULL;
    costs->seconds += more.of[WP_IN_SECONDS];
    uint64_t key = identity_of(&more, kind);
    wp_cost *cost = wp_map_get(&costs->by_identity, key);
    if (!cost) {
        if ((cost = WP_ADD_KEYED(costs->list, &costs->by_identity, key, sizeof *cost)))
            *cost = more;
        return cost;
    }
    for (wp_cost_unit unit = 0; unit < WP_COST_UNITS; unit++)
        cost->of[unit] += more.of[unit];
    cost->waits += more.waits;
    cost->causes |= more.causes;
    cost->is_estimated |= more.is_estimated;
    cost->is_lower_bound |= more.is_lower_bound;
    return cost;
}

static double known_if(bool is_known, double value)
{
    return is_known ? value : NAN;
}

static bool add_causes(wp_account *account, const wp_summary *step)
{
    account->costs[WP_COSTS_OF_CAUSES].is_known &= step->has_factors && !step->openmp_unobserved;
    const wp_ladder *time = &step->thread_seconds, *energy = &step->joules;
    bool whole =
        add_cost(account, WP_COSTS_OF_CAUSES,
                 (wp_cost){"computation", "computation", .label = "computation",
                           .of = {wp_ladder_useful(time),
                                  known_if(step->has_energy_factors, wp_ladder_useful(energy))}});
    for (wp_cause cause = 0; whole && cause < WP_CAUSE_COUNT; cause++) {
        const struct wp_cause_info *info = &wp_cause_table[cause];
        whole = add_cost(
            account, WP_COSTS_OF_CAUSES,
            (wp_cost){info->name, info->key, .label = info->name,
                      .of = {wp_ladder_loss(time, cause),
                             known_if(step->has_energy_factors, wp_ladder_loss(energy, cause))},
                      .is_estimated = wp_loss_is_estimated(step, wp_cause_bit(cause))});
    }
    return whole;
}

static wp_sentence say_function(const char *name, const char *file, int64_t line)
{
    wp_sentence label = wp_say_within(name, 700);
    if (line)
        wp_say(&label, " (%s:%" PRId64 ")", basename(file), line);
    return label;
}

/* The kernel's time without a stack is left out: with one, it would be a function of its own. */
static bool may_hide_functions(const wp_hotspot *function)
{
    return function->is_stand_in && function->stand_in != WP_FRAME_UNPLACED;
}

static wp_cost *add_function(wp_account *account, const wp_profile *profile,
                             const wp_hotspot *function)
{
    if (may_hide_functions(function))
        account->costs[WP_COSTS_OF_FUNCTIONS].hidden_seconds += function->seconds;
    wp_sentence label = say_function(function->name, function->file, function->line);
    return add_cost(
        account, WP_COSTS_OF_FUNCTIONS,
        (wp_cost){function->name, .module = function->module, function->file, .label = label.text,
                  function->line,
                  .of = {function->seconds, known_if(profile->has_joules, function->joules)},
                  .is_stand_in = function->is_stand_in, .is_unnamed = function->is_nearest});
}

/* SIZE_MAX for want of memory. */
static size_t find_node(wp_account *account, size_t caller, const wp_cost *function)
{
    uint64_t key = wp_joint_key(caller, (uintptr_t)function, 0);
    size_t node = wp_index_get(&account->nodes, key);
    if (node != SIZE_MAX)
        return node;
    node = account->tree.count;
    return WP_ADD_COPY(account->tree, (wp_cost_node){caller, function}) &&
                   wp_index_put(&account->nodes, key, node)
               ? node
               : SIZE_MAX;
}

static bool add_tree(wp_account *account, const wp_profile *profile, const wp_map *functions)
{
    size_t *nodes = calloc(profile->tree.count + 1, sizeof *nodes);
    bool whole = nodes;
    for (size_t i = 0; whole && i < profile->tree.count; i++) {
        const wp_stack_node *node = &profile->tree.items[i];
        nodes[i] =
            find_node(account, node->caller == WP_NO_CALLER ? WP_NO_CALLER : nodes[node->caller],
                      wp_map_get(functions, (uintptr_t)node->function));
        whole = nodes[i] != SIZE_MAX;
        if (!whole)
            break;
        double *figures = account->tree.items[nodes[i]].of;
        figures[WP_IN_SECONDS] += node->seconds;
        figures[WP_IN_JOULES] += known_if(profile->has_joules, node->joules);
    }
    free(nodes);
    return whole;
}

static void survey_samples(wp_costs *functions, const wp_summary *step)
{
    const wp_profile *profile = &step->profile;
    functions->is_known |= profile->has_stacks;
    functions->is_blurred |= !step->has_useful || step->openmp_unobserved;
    double sampled_seconds = profile->seconds - profile->unsampled_seconds;
    functions->sample_seconds =
        fmax(functions->sample_seconds, sampled_seconds / fmax(profile->samples, 1));
    for (size_t i = 0; i < step->ranks.count; i++)
        if (!step->ranks.items[i].is_sampled)
            functions->hidden_seconds += step->ranks.items[i].useful_seconds;
}

static bool add_functions(wp_account *account, const wp_summary *step)
{
    const wp_profile *profile = &step->profile;
    survey_samples(&account->costs[WP_COSTS_OF_FUNCTIONS], step);
    wp_map functions = {0};
    bool whole = true;
    for (size_t i = 0; whole && i < profile->hotspots.count; i++) {
        wp_cost *cost = add_function(account, profile, profile->hotspots.items[i]);
        whole = cost && wp_map_put(&functions, (uintptr_t)profile->hotspots.items[i], cost);
    }
    whole = whole && add_tree(account, profile, &functions);
    wp_map_clear(&functions, NULL);
    return whole;
}

static bool add_verdict(wp_account *account, const wp_summary *step)
{
    const wp_verdict *verdict = &step->profile.verdict;
    double seconds = verdict->seconds * (double)step->threads.count;
    if (!verdict->function || verdict->function->is_stand_in || seconds <= account->waited_seconds)
        return true;
    wp_hot_line line = verdict->line;
    account->waited_seconds = seconds;
    account->waited_for = wp_names_keep(
        account->names, say_function(verdict->function->name, line.file, line.line).text);
    return account->waited_for;
}

/* An edit may well change a function's parameters. */
static const char *without_signature(char copy[WP_TEXT_LIMIT], const char *name)
{
    wp_copy_text(copy, WP_TEXT_LIMIT, name);
    wp_strip_signature(copy);
    return copy;
}

static bool add_instrumented(wp_account *account, const wp_summary *step)
{
    wp_costs *costs = &account->costs[WP_COSTS_OF_INSTRUMENTED];
    bool is_split = !step->functions.lacks_waiting, whole = true;
    for (size_t i = 0; whole && i < step->functions.list.count; i++) {
        const wp_function_summary *function = step->functions.list.items[i];
        const wp_place_record *place = &function->place->record;
        char copy[WP_TEXT_LIMIT];
        wp_sentence spare;
        const char *name = without_signature(copy, wp_function_name(function, &spare));
        wp_sentence label = say_function(name, place->file, place->line);
        costs->is_known = true;
        costs->is_blurred |= !is_split;
        whole = add_cost(
            account, WP_COSTS_OF_INSTRUMENTED,
            (wp_cost){name, .module = place->module, place->file, .label = label.text, place->line,
                      .of = {is_split ? function->useful_seconds : function->exclusive_seconds,
                             known_if(wp_function_has_energy(step, function),
                                      is_split ? function->useful_j : function->exclusive_j)},
                      .is_unnamed = !*place->function,
                      .is_lower_bound = wp_function_was_filtered(function)});
    }
    return whole;
}

static bool add_site(wp_account *account, const wp_summary *step, wp_site_summary site,
                     wp_cause_set causes)
{
    char name[WP_TEXT_LIMIT];
    wp_place place = *site.place;
    const wp_place_record *at = &place.record;
    place.record.function = without_signature(name, at->function);
    site.place = &place;
    if (wp_site_is_rest(&site))
        account->costs[WP_COSTS_OF_SITES].hidden_seconds += site.seconds;
    wp_sentence label = wp_say_site(&site);
    return add_cost(
        account, WP_COSTS_OF_SITES,
        (wp_cost){at->function, site.kind, at->module, at->file, at->build_id, label.text, at->line,
                  at->address, .of = {site.seconds, known_if(step->has_energy, site.joules)},
                  site.waits, wp_site_runtime(&site), causes, .is_stand_in = wp_site_is_rest(&site),
                  .is_unnamed = *at->module && !*at->function});
}

static bool add_sites(wp_account *account, const wp_summary *step)
{
    wp_costs *sites = &account->costs[WP_COSTS_OF_SITES];
    double total = wp_ladder_total(&step->thread_seconds);
    double lost = total - wp_ladder_useful(&step->thread_seconds);
    /* A run that has waited, and lists no site, has not recorded them. */
    sites->is_known &= step->has_useful && (step->sites.list.count || lost < WP_LEAST_LOSS * total);
    sites->is_blurred |= step->openmp_unobserved;
    const wp_site_summary *loss_sites[WP_CAUSE_COUNT];
    for (wp_cause cause = 0; cause < WP_CAUSE_COUNT; cause++)
        loss_sites[cause] = wp_loss_site(step, cause);
    bool whole = true;
    for (size_t i = 0; whole && i < step->sites.list.count; i++) {
        wp_cause_set causes = 0;
        for (wp_cause cause = 0; cause < WP_CAUSE_COUNT; cause++)
            causes |= loss_sites[cause] == &step->sites.list.items[i] ? wp_cause_bit(cause) : 0;
        whole = add_site(account, step, step->sites.list.items[i], causes);
    }
    return whole;
}

static bool add_regions(wp_account *account, const wp_summary *step)
{
    bool whole = true;
    for (size_t i = 0; whole && i < step->regions.list.count; i++) {
        const wp_region_summary *region = step->regions.list.items[i];
        whole = add_cost(
            account, WP_COSTS_OF_REGIONS,
            (wp_cost){region->name, .label = region->name,
                      .of = {wp_seconds((double)region->rungs.elapsed_ns),
                             known_if(wp_region_has_energy(step, region), region->joules)}});
    }
    return whole;
}

static bool add_step(void *context, wp_summary *step)
{
    wp_account *account = context;
    account->total[WP_IN_SECONDS] += wp_ladder_total(&step->thread_seconds);
    account->total[WP_IN_JOULES] += known_if(step->has_energy, wp_ladder_total(&step->joules));
    account->elapsed_seconds += wp_seconds((double)step->rungs.elapsed_ns);
    return wp_summary_name_places(step) && add_causes(account, step) &&
           add_functions(account, step) && add_verdict(account, step) &&
           add_instrumented(account, step) && add_sites(account, step) &&
           add_regions(account, step);
}

static int by_label(const void *a, const void *b)
{
    const wp_cost *left = *(wp_cost *const *)a, *right = *(wp_cost *const *)b;
    int order = strcmp(left->label, right->label);
    return order ? order : WP_ORDER(left->address, right->address);
}

/* Without lines, the calls of one kind in one function have one label. */
static bool number_twins(wp_account *account, wp_costs *sites)
{
    WP_SORT(sites->list, by_label);
    wp_cost **items = sites->list.items;
    for (size_t first = 0, end; first < sites->list.count; first = end) {
        for (end = first + 1; end < sites->list.count && items[end]->label == items[first]->label;)
            end++;
        for (size_t i = first; end - first > 1 && i < end; i++) {
            wp_sentence label = wp_say_within(items[i]->label, 1000);
            wp_say(&label, ", #%zu", i - first + 1);
            if (!(items[i]->label = wp_names_keep(account->names, label.text)))
                return false;
        }
    }
    return true;
}

bool wp_account_load(wp_account *account, const char *directory, wp_error *error)
{
    /* These are known until a step lacks them, and the others once a step has them. */
    account->costs[WP_COSTS_OF_CAUSES].is_known = account->costs[WP_COSTS_OF_SITES].is_known =
        account->costs[WP_COSTS_OF_REGIONS].is_known = true;
    wp_summary first;
    bool whole = wp_summary_load(&first, directory, error) &&
                 (add_step(account, &first) || wp_fail(error, "out of memory")) &&
                 wp_visit_later_steps(&first, directory, add_step, account, error) &&
                 (number_twins(account, &account->costs[WP_COSTS_OF_SITES]) ||
                  wp_fail(error, "out of memory"));
    wp_summary_release(&first);
    wp_map_clear(&account->nodes, NULL);
    return whole;
}

void wp_account_release(wp_account *account)
{
    for (wp_cost_kind kind = 0; kind < WP_COST_KINDS; kind++) {
        free(account->costs[kind].list.items);
        wp_map_clear(&account->costs[kind].by_identity, free);
    }
    free(account->tree.items);
}
