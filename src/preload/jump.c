#include "preload/jump.h"

#ifdef WP_JUMPER_CODE
/*
 * Calls the function in r11 with the return address, the stack pointer and the first argument. Then
 * it jumps to the result, with the eight registers of arguments and the stack as they were.
 */
__asm__(".pushsection .text\n"
        ".globl wp_jump_to_choice\n"
        ".hidden wp_jump_to_choice\n"
        ".type wp_jump_to_choice, @function\n"
        ".p2align 4\n"
        "wp_jump_to_choice:\n"
        ".cfi_startproc\n"
        "mflr 0\n"
        "std 0, 16(1)\n"
        "stdu 1, -96(1)\n"
        ".cfi_def_cfa_offset 96\n"
        ".cfi_offset 65, 16\n"
        ".irp argument, 3, 4, 5, 6, 7, 8, 9, 10\n"
        "std \\argument, 8 + 8 * \\argument(1)\n"
        ".endr\n"
        "mr 5, 3\n"
        "addi 4, 1, 96\n"
        "mr 3, 0\n"
        "mr 12, 11\n"
        "mtctr 12\n"
        "bctrl\n"
        /* A function finds its own r2 from its address in r12. */
        "mr 12, 3\n"
        "mtctr 12\n"
        ".irp argument, 3, 4, 5, 6, 7, 8, 9, 10\n"
        "ld \\argument, 8 + 8 * \\argument(1)\n"
        ".endr\n"
        "addi 1, 1, 96\n"
        ".cfi_def_cfa_offset 0\n"
        "ld 0, 16(1)\n"
        "mtlr 0\n"
        ".cfi_restore 65\n"
        "bctr\n"
        ".cfi_endproc\n"
        ".size wp_jump_to_choice, .-wp_jump_to_choice\n"
        ".popsection");
#endif
