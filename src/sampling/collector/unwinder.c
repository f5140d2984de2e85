#include "sampling/collector/unwinder.h"

#include "sampling/collector/known_frames.h"
#include "sampling/collector/libraries.h"

#include <fcntl.h>

/* libdw reads up to one word for each register of a frame, and looks one frame ahead. */
enum { READS_REMEMBERED = 2 * WP_REGISTERS };

static struct {
    const wp_session *session;
    Dwfl *modules;
} unwinder;

static struct {
    const wp_stack_view *stack;
    wp_unwound *result;
    bool has_overrun, is_finished;
    wp_return reads[READS_REMEMBERED];
    size_t read_count, depth;
    wp_return last; /* the frame before; its slot is 0 if that is not known */
} walk;

static pid_t next_thread(Dwfl *modules, void *unused, void **thread)
{
    (void)modules, (void)unused;
    bool is_first = !*thread;
    *thread = &walk;
    return is_first ? unwinder.session->pid : 0;
}

static bool read_stack(Dwfl *modules, Dwarf_Addr address, Dwarf_Word *word, void *unused)
{
    (void)modules, (void)unused;
    if (wp_stack_view_read(walk.stack, address, word)) {
        walk.reads[walk.read_count++ % READS_REMEMBERED] = (wp_return){*word, address};
        return true;
    }
    /* An epilogue has popped registers that its table still places below the stack. */
    walk.has_overrun |= address >= walk.stack->registers[WP_REGISTER_SP];
    return false;
}

static bool set_registers(Dwfl_Thread *thread, void *unused)
{
    (void)unused;
    dwfl_thread_state_register_pc(thread, walk.stack->registers[WP_REGISTER_PC]);
    /* One of them may hold the return address. */
    Dwarf_Word registers[WP_REGISTER_PC];
    for (int i = 0; i < WP_REGISTER_PC; i++)
        registers[i] = wp_without_signature(walk.stack->registers[i]);
    return dwfl_thread_state_registers(thread, 0, WP_REGISTER_PC, registers);
}

bool wp_unwinder_open(wp_segment *segment, wp_session *session)
{
    static const Dwfl_Thread_Callbacks threads = {.next_thread = next_thread,
                                                  .memory_read = read_stack,
                                                  .set_initial_registers = set_registers};
    unwinder.session = session;
    unwinder.modules = wp_libraries_open(segment, session);
    /* It tells libdw the processor, and must last. */
    Elf *self = elf_begin(open("/proc/self/exe", O_RDONLY), ELF_C_READ_MMAP, NULL);
    return unwinder.modules && self &&
           dwfl_attach_state(unwinder.modules, self, session->pid, &threads, NULL);
}

/* False if there is no going on from it. */
static bool add_frame(uint64_t address)
{
    wp_unwound *result = walk.result;
    const wp_load *load = wp_libraries_find(address);
    result->is_in_timed_call |=
        address >= unwinder.session->timed_call_begin && address < unwinder.session->timed_call_end;
    result->is_own_work |=
        address >= unwinder.session->own_work_begin && address < unwinder.session->own_work_end;
    if (load && !wp_libraries_is_own(load->file))
        result->frames[result->count++] = (wp_code_point){load->file, address - load->base};
    else if (!load && !result->count)
        result->frames[result->count++] = (wp_code_point){0, WP_FRAME_UNKNOWN};
    return load && result->count < WP_STACK_DEPTH;
}

/* Where libdw has just read a return address. 0 if it had that from a register. */
static uint64_t slot_of(uint64_t address)
{
    for (size_t i = walk.read_count; i > 0 && walk.read_count - i < READS_REMEMBERED; i--) {
        const wp_return *read = &walk.reads[(i - 1) % READS_REMEMBERED];
        if (read->address == address && read->slot > walk.last.slot)
            return read->slot;
    }
    return 0;
}

static bool finish_with_known(wp_return frame)
{
    uint64_t addresses[WP_STACK_DEPTH];
    size_t count =
        wp_known_frames_follow(walk.stack, frame, addresses, WP_STACK_DEPTH - walk.result->count);
    for (size_t i = 0; i < count; i++)
        add_frame(addresses[i] - 1);
    return walk.is_finished = count;
}

static int visit_frame(Dwfl_Frame *frame, void *unused)
{
    (void)unused;
    wp_return here = {0};
    if (!dwfl_frame_pc(frame, &here.address, NULL))
        return DWARF_CB_ABORT;
    here.slot = walk.depth++ ? slot_of(here.address) : 0;
    if (here.slot && walk.last.slot)
        wp_known_frames_add(walk.last, here.slot);
    bool was_interrupted;
    if ((here.slot && finish_with_known(here)) ||
        !dwfl_frame_pc(frame, &here.address, &was_interrupted))
        return DWARF_CB_ABORT;
    walk.last = was_interrupted ? (wp_return){0} : here;
    return add_frame(here.address - !was_interrupted) && walk.depth < 2 * WP_STACK_DEPTH
               ? DWARF_CB_OK
               : DWARF_CB_ABORT;
}

void wp_unwind(const wp_stack_view *stack, uint64_t callee, int64_t time_ns, wp_unwound *result)
{
    wp_libraries_go_to(time_ns);
    walk = (__typeof__(walk)){stack, result};
    result->is_in_timed_call = result->is_own_work = false;
    result->count = 0;
    if (callee)
        add_frame(callee);
    bool is_whole =
        dwfl_getthread_frames(unwinder.modules, unwinder.session->pid, visit_frame, NULL) == 0 &&
        !walk.has_overrun;
    if (is_whole && walk.last.slot)
        wp_known_frames_add(walk.last, 0);
    result->is_cut = !is_whole && !walk.is_finished;
}
