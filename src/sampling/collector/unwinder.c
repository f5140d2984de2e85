#include "sampling/collector/unwinder.h"

#include "base/files.h"

#include <elfutils/libdwfl.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

static struct {
    wp_segment *segment;
    wp_session *session;
    char own_folder[PATH_MAX]; /* lib/, in which wattpath/ lies */
    Dwfl *modules;
    /* What `modules` holds is right for this span, until the process lists another change. */
    uint32_t changes;
    int64_t from_ns, until_ns;
    wp_map is_own; /* by file */
    const wp_stack_view *stack;
    bool has_overrun;
} unwinder;

static wp_sampled_file *file_at(wp_offset offset)
{
    return wp_segment_at(unwinder.segment, offset);
}

static bool is_vdso(const wp_sampled_file *file)
{
    return strncmp(file->path, WP_VDSO_PREFIX, strlen(WP_VDSO_PREFIX)) == 0;
}

/* This process has the same one. */
static Elf *open_vdso(void)
{
    ElfW(Ehdr) *image = (void *)getauxval(AT_SYSINFO_EHDR);
    size_t size = image ? image->e_shoff + (size_t)image->e_shnum * image->e_shentsize : 0;
    char *copy = size ? malloc(size) : NULL;
    return copy ? elf_memory(memcpy(copy, image, size), size) : NULL;
}

/* Given only a name, libdw checks the file's build id. */
static int find_elf(Dwfl_Module *module, void **load, const char *name, Dwarf_Addr start,
                    char **path, Elf **elf)
{
    (void)name, (void)start;
    const wp_sampled_file *file = file_at(((const wp_load *)*load)->file);
    if (is_vdso(file)) {
        *elf = open_vdso();
        return -1;
    }
    unsigned char id[WP_BUILD_ID_SIZE / 2];
    size_t length = strlen(file->build_id) / 2;
    for (size_t i = 0; i < length; i++)
        id[i] = (unsigned char)strtoul(
            (char[]){file->build_id[2 * i], file->build_id[2 * i + 1], 0}, NULL, 16);
    /* One that fills the buffer may be longer. */
    if (length && length < sizeof id) {
        dwfl_module_report_build_id(module, id, length, 0);
    }
    *path = strdup(file->path);
    return -1;
}

/* The tables for exceptions are enough, and are never in another file. */
static int find_no_debuginfo(Dwfl_Module *module, void **data, const char *name, Dwarf_Addr start,
                             const char *path, const char *link, GElf_Word checksum, char **found)
{
    (void)module, (void)data, (void)name, (void)start;
    (void)path, (void)link, (void)checksum, (void)found;
    return -1;
}

static pid_t next_thread(Dwfl *modules, void *unused, void **thread)
{
    (void)modules, (void)unused;
    bool is_first = !*thread;
    *thread = &unwinder;
    return is_first ? unwinder.session->pid : 0;
}

static bool read_stack(Dwfl *modules, Dwarf_Addr address, Dwarf_Word *word, void *unused)
{
    (void)modules, (void)unused;
    const wp_stack_view *stack = unwinder.stack;
    int64_t offset = (int64_t)(address - stack->registers[WP_REGISTER_SP]);
    uint64_t index = (uint64_t)offset / sizeof *word;
    /* An epilogue has popped registers that its table still places below the stack. */
    if (offset < 0 || offset % (int64_t)sizeof *word)
        return false;
    unwinder.has_overrun |= index >= stack->count;
    if (index < stack->count)
        *word = stack->ring[(stack->first + index) & stack->mask];
    return index < stack->count;
}

static bool set_registers(Dwfl_Thread *thread, void *unused)
{
    (void)unused;
    const uint64_t *registers = unwinder.stack->registers;
    dwfl_thread_state_register_pc(thread, registers[WP_REGISTER_PC]);
    return dwfl_thread_state_registers(thread, 0, WP_REGISTER_PC, registers);
}

bool wp_unwinder_open(wp_segment *segment, wp_session *session)
{
    static const Dwfl_Callbacks files = {.find_elf = find_elf, .find_debuginfo = find_no_debuginfo};
    static const Dwfl_Thread_Callbacks threads = {.next_thread = next_thread,
                                                  .memory_read = read_stack,
                                                  .set_initial_registers = set_registers};
    unwinder.segment = segment;
    unwinder.session = session;
    if (!realpath("/proc/self/exe", unwinder.own_folder) ||
        !(unwinder.modules = dwfl_begin(&files)))
        return false;
    /* It tells libdw the processor, and must last. */
    Elf *self = elf_begin(open(unwinder.own_folder, O_RDONLY | O_CLOEXEC), ELF_C_READ_MMAP, NULL);
    dirname(dirname(unwinder.own_folder));
    return self && dwfl_attach_state(unwinder.modules, self, session->pid, &threads, NULL);
}

static void narrow_span(int64_t change_ns, int64_t time_ns)
{
    if (change_ns <= time_ns)
        unwinder.from_ns = WP_MAX(unwinder.from_ns, change_ns);
    else
        unwinder.until_ns = WP_MIN(unwinder.until_ns, change_ns);
}

static void report_load(wp_load *load)
{
    /* libdw keeps a module that comes again with the same name and place. */
    char name[16];
    snprintf(name, sizeof name, "%u", load->file);
    Dwfl_Module *module = dwfl_report_module(unwinder.modules, name, load->start, load->end);
    void **data;
    if (module && dwfl_module_info(module, &data, NULL, NULL, NULL, NULL, NULL, NULL))
        *data = load;
}

static void go_to_time(int64_t time_ns)
{
    uint32_t changes = atomic_load(&unwinder.session->load_changes);
    if (changes == unwinder.changes && time_ns >= unwinder.from_ns && time_ns < unwinder.until_ns)
        return;
    unwinder.changes = changes;
    unwinder.from_ns = 0;
    unwinder.until_ns = INT64_MAX;
    dwfl_report_begin(unwinder.modules);
    for (uint32_t i = 0; i < atomic_load(&unwinder.session->load_count); i++) {
        wp_load *load = &unwinder.session->loads[i];
        int64_t unloaded_ns = atomic_load(&load->unloaded_ns);
        int64_t loaded_ns = atomic_load(&load->loaded_ns);
        narrow_span(loaded_ns, time_ns);
        narrow_span(unloaded_ns, time_ns);
        if (loaded_ns <= time_ns && time_ns < unloaded_ns)
            report_load(load);
    }
    dwfl_report_end(unwinder.modules, NULL, NULL);
}

static const wp_load *load_at(uint64_t address)
{
    Dwfl_Module *module = dwfl_addrmodule(unwinder.modules, address);
    void **data;
    if (!module || !dwfl_module_info(module, &data, NULL, NULL, NULL, NULL, NULL, NULL))
        return NULL;
    const wp_load *load = *data;
    return address >= load->start && address < load->end ? load : NULL;
}

/* Gives whether it is one of wattpath's. */
static bool resolve_path(wp_sampled_file *file)
{
    char path[PATH_MAX];
    if (is_vdso(file) || !realpath(file->path, path))
        snprintf(path, sizeof path, "%s", file->path);
    wp_offset kept = wp_segment_allocate(unwinder.segment, strlen(path) + 1);
    if (kept)
        memcpy(wp_segment_at(unwinder.segment, kept), path, strlen(path) + 1);
    atomic_store(&file->real_path, kept);
    size_t folder = strlen(unwinder.own_folder);
    return strncmp(path, unwinder.own_folder, folder) == 0 &&
           (strncmp(path + folder, "/wattpath/", strlen("/wattpath/")) == 0 ||
            strcmp(path + folder, "/libwattpath.so") == 0);
}

static bool is_own(wp_offset offset)
{
    static bool answers[] = {false, true};
    bool *known = wp_map_get(&unwinder.is_own, offset);
    if (!known)
        wp_map_put(&unwinder.is_own, offset, known = &answers[resolve_path(file_at(offset))]);
    return *known;
}

/* False if there is no going on from it. */
static bool add_frame(wp_unwound *result, uint64_t address)
{
    const wp_load *load = load_at(address);
    result->is_in_timed_call |=
        address >= unwinder.session->timed_call_begin && address < unwinder.session->timed_call_end;
    if (load && !is_own(load->file))
        result->frames[result->count++] = (wp_code_point){load->file, address - load->base};
    else if (!load && !result->count)
        result->frames[result->count++] = (wp_code_point){0, WP_FRAME_UNKNOWN};
    return load && result->count < WP_STACK_DEPTH;
}

static int visit_frame(Dwfl_Frame *frame, void *result)
{
    Dwarf_Addr address;
    bool was_interrupted;
    return dwfl_frame_pc(frame, &address, &was_interrupted) &&
                   add_frame(result, address - !was_interrupted)
               ? DWARF_CB_OK
               : DWARF_CB_ABORT;
}

void wp_unwind(const wp_stack_view *stack, uint64_t callee, int64_t time_ns, wp_unwound *result)
{
    go_to_time(time_ns);
    unwinder.stack = stack;
    unwinder.has_overrun = result->is_in_timed_call = false;
    result->count = 0;
    if (callee)
        add_frame(result, callee);
    result->is_cut =
        dwfl_getthread_frames(unwinder.modules, unwinder.session->pid, visit_frame, result) != 0 ||
        unwinder.has_overrun;
}
