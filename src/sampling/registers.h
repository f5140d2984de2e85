/* The registers that an unwinder starts from, in the order of their numbers in DWARF. */
#pragma once

#include "base/compiler.h"

#include <ucontext.h>

#if defined(__x86_64__)
#include <asm/perf_regs.h>
#define WP_CAN_SAMPLE 1
enum { WP_REGISTER_SP = 7, WP_REGISTER_PC = 16, WP_REGISTERS };
/* clang-format off */
#define WP_EACH_REGISTER(X) \
    X(AX, RAX) X(DX, RDX) X(CX, RCX) X(BX, RBX) X(SI, RSI) X(DI, RDI) X(BP, RBP) X(SP, RSP) \
    X(R8, R8) X(R9, R9) X(R10, R10) X(R11, R11) X(R12, R12) X(R13, R13) X(R14, R14) X(R15, R15) \
    X(IP, RIP)
/* clang-format on */
#elif defined(__aarch64__)
#define WP_CAN_SAMPLE 1
enum { WP_REGISTER_SP = 31, WP_REGISTER_PC, WP_REGISTERS };
#else
#define WP_CAN_SAMPLE 0
enum { WP_REGISTER_SP, WP_REGISTER_PC, WP_REGISTERS };
#endif

/* The number that perf has for one of these. */
static inline int wp_register_in_perf(int number)
{
#if defined(__x86_64__)
#define WP_PERF_REGISTER(perf, context) PERF_REG_X86_##perf,
    static const unsigned char numbers[] = {WP_EACH_REGISTER(WP_PERF_REGISTER)};
    return numbers[number];
#else
    return number;
#endif
}

static inline uint64_t wp_register_in_context(const ucontext_t *context, int number)
{
#if defined(__x86_64__)
#define WP_CONTEXT_REGISTER(perf, context) REG_##context,
    static const unsigned char numbers[] = {WP_EACH_REGISTER(WP_CONTEXT_REGISTER)};
    return (uint64_t)context->uc_mcontext.gregs[numbers[number]];
#elif defined(__aarch64__)
    const mcontext_t *machine = &context->uc_mcontext;
    return number == WP_REGISTER_PC   ? machine->pc
           : number == WP_REGISTER_SP ? machine->sp
                                      : machine->regs[number];
#else
    (void)context, (void)number;
    return 0;
#endif
}

/* Whether a signal has come on the way back from a system call, where that can be told. */
static inline bool wp_returns_from_kernel(const ucontext_t *context)
{
#if defined(__x86_64__)
    return context->uc_mcontext.gregs[REG_RCX] == context->uc_mcontext.gregs[REG_RIP];
#else
    (void)context;
    return false;
#endif
}
