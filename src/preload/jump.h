/*
 * Functions that choose another and jump to it. The one chosen gets the caller's return address and
 * all of its arguments, even those on the stack that the jumper does not name. Every argument must
 * be a pointer or an integer. A file that defines a jumper belongs in wp_keep_jumps.
 *
 * WP_JUMPER(EXPORTED or LOCAL, type, name, parameters, arguments, target) defines one. Call a LOCAL
 * one only through a pointer. WP_JUMPER_IF defines a LOCAL one that may return `otherwise` instead.
 *
 * A `target` or a `condition` cannot use the parameters. It has WP_JUMP_CALLER, which is the return
 * address, WP_JUMP_FRAME, which is the caller's stack pointer, and WP_JUMP_FIRST(first parameter).
 */
#pragma once

#include "base/compiler.h"

/* NOLINTBEGIN(bugprone-macro-parentheses): types, and lists that are in brackets already. */
#if defined(__powerpc64__) && _CALL_ELF == 2

/*
 * No compiler jumps through a pointer here, as a caller in the same library would not restore its
 * r2. One that has come through a pointer or from another library does. So these few instructions
 * set r2, and give wp_jump_to_choice a function that works out the target.
 */
#define WP_JUMPER(linkage, type, name, parameters, arguments, target)                              \
    WP_JUMPER_##linkage type name parameters;                                                      \
    static __attribute__((used)) void *choose_##name(const void *jump_caller,                      \
                                                     const void *jump_frame, uintptr_t jump_first) \
    {                                                                                              \
        (void)jump_caller, (void)jump_frame, (void)jump_first;                                     \
        return (void *)(target);                                                                   \
    }                                                                                              \
    __asm__(WP_JUMPER_CODE(#name, WP_JUMPER_SYMBOL_##linkage(#name)));

/* clang-format off */
#define WP_JUMPER_CODE(name, linkage)                                                              \
    ".pushsection .text." name ", \"ax\", @progbits\n"                                             \
    linkage                                                                                        \
    ".type " name ", @function\n"                                                                  \
    ".p2align 4\n"                                                                                 \
    name ":\n"                                                                                     \
    ".cfi_startproc\n"                                                                             \
    "addis 2, 12, .TOC.-" name "@ha\n"                                                             \
    "addi 2, 2, .TOC.-" name "@l\n"                                                                \
    ".localentry " name ", .-" name "\n"                                                           \
    "addis 11, 2, choose_" name "@toc@ha\n"                                                        \
    "addi 11, 11, choose_" name "@toc@l\n"                                                         \
    "b wp_jump_to_choice\n"                                                                        \
    ".cfi_endproc\n"                                                                               \
    ".size " name ", .-" name "\n"                                                                 \
    ".popsection"
/* clang-format on */

#define WP_JUMPER_LOCAL extern __attribute__((visibility("hidden")))
#define WP_JUMPER_SYMBOL_LOCAL(name) ""
#define WP_JUMPER_SYMBOL_EXPORTED(name) ".globl " name "\n"

#define WP_JUMPER_IF(type, name, parameters, arguments, condition, target, otherwise)              \
    static type otherwise_##name parameters                                                        \
    {                                                                                              \
        return otherwise;                                                                          \
    }                                                                                              \
    WP_JUMPER(LOCAL, type, name, parameters, arguments,                                            \
              (condition) ? (void *)(target) : (void *)otherwise_##name)

#define WP_JUMP_CALLER jump_caller
#define WP_JUMP_FRAME jump_frame
#define WP_JUMP_FIRST(parameter) jump_first

/* Without a prototype, since a variadic function stores its arguments in its caller's frame. */
#define WP_CALL_AS(type, function, parameters, arguments) ((type(*)())(function)) arguments

#else

#define WP_JUMPER(linkage, type, name, parameters, arguments, target)                              \
    WP_JUMPER_##linkage type name parameters                                                       \
    {                                                                                              \
        return WP_CALL_AS(type, target, parameters, arguments);                                    \
    }

#define WP_JUMPER_LOCAL static __attribute__((noinline))

#define WP_JUMPER_IF(type, name, parameters, arguments, condition, target, otherwise)              \
    static type name parameters                                                                    \
    {                                                                                              \
        if (condition)                                                                             \
            return WP_CALL_AS(type, target, parameters, arguments);                                \
        return otherwise;                                                                          \
    }

#define WP_JUMP_CALLER __builtin_return_address(0)
#define WP_JUMP_FRAME __builtin_dwarf_cfa()
#define WP_JUMP_FIRST(parameter) parameter

/* Calls a function of which only the number of arguments is known. */
#define WP_CALL_AS(type, function, parameters, arguments) ((type(*) parameters)(function)) arguments

#endif
/* NOLINTEND(bugprone-macro-parentheses) */

#define WP_JUMPER_EXPORTED WP_EXPORT
