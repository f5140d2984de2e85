/* Exports the function ENTRY, whose work is done in the static function KERNEL that follows it. */
#include "stacks/spells.h"

static void KERNEL(const char *caller, int ms);

void ENTRY(int ms)
{
    KERNEL(__func__, ms);
    NO_TAIL_CALL();
}

static NOT_INLINED void KERNEL(const char *caller, int ms)
{
    COMPUTE(caller, ms);
}
