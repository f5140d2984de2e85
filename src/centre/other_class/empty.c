/* What a 32-bit program loads in place of the hook and of libwattpath.so. It uses no library. */
__attribute__((visibility("default"))) unsigned la_version(unsigned offered)
{
    (void)offered;
    return 1;
}
