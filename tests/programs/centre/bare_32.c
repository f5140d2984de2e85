/* A dynamically linked 32-bit program that needs no C library, and exits with 32. */
void _start(void)
{
#ifdef __i386__
    __asm__ volatile("int $0x80" : : "a"(1), "b"(32));
#endif
}
