#include "unit.h"

#include "code/addresses.h"
#include "code/elf/elf_file.h"
#include "code/modules.h"

#include <dlfcn.h>
#include <pthread.h>

enum { THREADS = 4, ROUNDS = 200, SEGMENT_BYTES = 1 << 20 };

static const char in_program[2] = "x";

static const char *in_c_library(void)
{
    return dlsym(RTLD_NEXT, "getpid");
}

static int count_modules(wp_segment *segment, wp_offset offset)
{
    int count = 0;
    for (const wp_module *module; (module = wp_segment_at(segment, offset)); offset = module->next)
        count++;
    return count;
}

TEST(an_address_becomes_its_file_and_its_place_there)
{
    wp_segment *segment = wp_segment_create(SEGMENT_BYTES, false);
    _Atomic wp_offset first = 0;
    uint64_t address = 0;
    const wp_module *module =
        wp_segment_at(segment, wp_locate(segment, &first, in_c_library(), &address));
    require(module);

    Dl_info loader;
    char path[PATH_MAX];
    require(dladdr(in_c_library(), &loader) && realpath(loader.dli_fname, path));
    assert_string_equal(module->path, path);
    assert_int_equal(address, in_c_library() - (const char *)loader.dli_fbase);
    assert_int_equal(strspn(module->build_id, "0123456789abcdef"), 40);
    wp_segment_detach(segment);
}

TEST(a_module_is_listed_once)
{
    wp_segment *segment = wp_segment_create(SEGMENT_BYTES, false);
    _Atomic wp_offset first = 0;
    uint64_t one, next, other;
    wp_offset program = wp_locate(segment, &first, in_program, &one);
    assert_int_not_equal(wp_locate(segment, &first, in_c_library(), &other), program);
    assert_int_equal(wp_locate(segment, &first, in_program + 1, &next), program);
    assert_int_equal(next, one + 1);
    assert_int_equal(count_modules(segment, first), 2);
    wp_segment_detach(segment);
}

TEST(without_a_module_or_without_room_there_is_no_place)
{
    wp_segment *segment = wp_segment_create(SEGMENT_BYTES, false);
    _Atomic wp_offset first = 0;
    uint64_t address = 7;
    assert_int_equal(wp_locate(segment, &first, NULL, &address), 0);
    assert_int_equal(wp_locate(segment, &first, segment, &address), 0);
    wp_segment_allocate(segment, SEGMENT_BYTES);
    assert_int_equal(wp_locate(segment, &first, in_program, &address), 0);
    assert_int_equal(address, 7);
    assert_int_equal(first, 0);
    wp_segment_detach(segment);
}

typedef struct {
    wp_segment *segment;
    pthread_barrier_t start;
    _Atomic wp_offset lists[ROUNDS];
} race;

static void *locate_both(void *argument)
{
    race *shared = argument;
    const void *library = in_c_library();
    for (int round = 0; round < ROUNDS; round++) {
        uint64_t address;
        pthread_barrier_wait(&shared->start);
        wp_locate(shared->segment, &shared->lists[round], in_program, &address);
        wp_locate(shared->segment, &shared->lists[round], library, &address);
    }
    return NULL;
}

TEST(threads_that_meet_a_module_together_list_it_once)
{
    race shared = {wp_segment_create(SEGMENT_BYTES, false)};
    pthread_barrier_init(&shared.start, NULL, THREADS);
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        require(pthread_create(&threads[i], NULL, locate_both, &shared) == 0);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    for (int round = 0; round < ROUNDS; round++)
        assert_int_equal(count_modules(shared.segment, shared.lists[round]), 2);
    wp_segment_detach(shared.segment);
}

static wp_module *make_module(const char *path, const char *build_id)
{
    wp_module *module = calloc(1, sizeof *module + strlen(path) + 1);
    require(module);
    memcpy(module->path, path, strlen(path) + 1);
    snprintf(module->build_id, sizeof module->build_id, "%s", build_id);
    return module;
}

typedef struct {
    wp_sum_key key;
    int calls;
} call_sum;

static int count_call(wp_map *sums, const wp_module *module, uint64_t address, int kind)
{
    call_sum *sum = wp_sum_at(sums, sizeof *sum, module, address, kind);
    require(sum);
    assert_string_equal(sum->key.path, module ? module->path : "");
    assert_string_equal(sum->key.build_id, module ? module->build_id : "");
    assert_int_equal(sum->key.address, address);
    assert_int_equal(sum->key.kind, kind);
    return ++sum->calls;
}

TEST(ranks_share_a_sum_only_for_the_same_file_address_and_kind)
{
    wp_module *modules[] = {make_module("/app", "aa"), make_module("/app", "aa"),
                            make_module("/app", "bb"), make_module("/lib", "aa")};
    wp_map sums = {0};
    for (int visit = 1; visit <= 2; visit++) {
        assert_int_equal(count_call(&sums, modules[visit - 1], 16, 0), visit);
        assert_int_equal(count_call(&sums, modules[0], 17, 0), visit);
        assert_int_equal(count_call(&sums, modules[0], 16, 1), visit);
        assert_int_equal(count_call(&sums, modules[2], 16, 0), visit);
        assert_int_equal(count_call(&sums, modules[3], 16, 0), visit);
        assert_int_equal(count_call(&sums, NULL, 16, 0), visit);
    }
    assert_int_equal(sums.count, 6);
    wp_map_clear(&sums, free);
    for (size_t i = 0; i < WP_COUNT_OF(modules); i++)
        free(modules[i]);
}

extern void nobody_defines_this(void) __attribute__((weak));

TEST(a_loaded_module_tells_its_symbols_and_imports)
{
    wp_loaded_module program, library;
    require(wp_module_at((uintptr_t)in_program, &program));
    require(wp_module_at((uintptr_t)in_c_library(), &library));
    assert_string_equal(program.path, "");
    assert_ptr_equal(wp_module_symbol(&library, "getpid"), in_c_library());
    assert_true(wp_module_depends_on(&program, &library));
    assert_int_equal(wp_module_access(&library, (uintptr_t)in_c_library(), 1), PF_R | PF_X);
    assert_false(wp_module_holds(&program, in_c_library()));

    assert_null(nobody_defines_this);
    int optional = 0, needed = 0;
    for (wp_import import = {0}; wp_module_next_import(&program, &import);) {
        optional += import.is_optional && strcmp(import.name, "nobody_defines_this") == 0;
        needed += !import.is_optional && strcmp(import.name, "_cmocka_run_group_tests") == 0;
    }
    assert_int_equal(optional, 1);
    assert_int_equal(needed, 1);
}

TEST(a_global_definition_wins_unless_it_came_after_the_binding)
{
    const wp_loaded_module loaded[4] = {0}, *early = loaded, *caller = loaded + 1;
    const wp_loaded_module *local = loaded + 2, *late = loaded + 3;
    assert_ptr_equal(wp_global_or_local(caller, false, early, local), early);
    assert_ptr_equal(wp_global_or_local(caller, false, late, local), local);
    assert_ptr_equal(wp_global_or_local(caller, true, late, local), late);
    assert_ptr_equal(wp_global_or_local(caller, false, late, NULL), late);
    assert_ptr_equal(wp_global_or_local(caller, true, NULL, local), local);
}

#ifdef WP_HAVE_LIBDW
static __attribute__((section("own_section"), used)) int32_t in_section[3];

TEST(the_file_tells_what_the_loader_does_not_map)
{
    wp_loaded_module program;
    require(wp_module_at((uintptr_t)in_program, &program));
    assert_null(wp_module_symbol(&program, "wp_locate"));
    assert_ptr_equal(wp_elf_function(&program, "wp_locate"), wp_locate);
    assert_null(wp_elf_function(&program, "in_program"));
    size_t size;
    assert_ptr_equal(wp_elf_section(&program, "own_section", &size), in_section);
    assert_int_equal(size, sizeof in_section);
    assert_null(wp_elf_section(&program, "no_section", &size));

    /* As if the file had been replaced. */
    program.header_count--;
    assert_null(wp_elf_function(&program, "wp_locate"));
    assert_null(wp_elf_section(&program, "own_section", &size));
}
#endif

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_address_becomes_its_file_and_its_place_there),
        cmocka_unit_test(a_module_is_listed_once),
        cmocka_unit_test(without_a_module_or_without_room_there_is_no_place),
        cmocka_unit_test(threads_that_meet_a_module_together_list_it_once),
        cmocka_unit_test(ranks_share_a_sum_only_for_the_same_file_address_and_kind),
        cmocka_unit_test(a_loaded_module_tells_its_symbols_and_imports),
        cmocka_unit_test(a_global_definition_wins_unless_it_came_after_the_binding),
#ifdef WP_HAVE_LIBDW
        cmocka_unit_test(the_file_tells_what_the_loader_does_not_map),
#endif
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
