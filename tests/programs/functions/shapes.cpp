// Short functions in each shape that compilers give their hooks. The argument is a library to open.
#include <dlfcn.h>
#include <setjmp.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define APART __attribute__((noinline))

static uint64_t sum;
static jmp_buf landing;

// Its exit hook is a tail jump.
APART void tail_jump(uint64_t x)
{
    sum = sum * 31 + x;
}

APART double several_exits(uint64_t x)
{
    switch (x % 6) {
    case 0:
        return 0.5;
    case 1:
        return (double)(x % 7);
    case 2:
        sum ^= x;
        return 2;
    case 3:
        return (double)(sum % 3);
    case 4:
        sum += 9;
        break;
    default:
        return 7;
    }
    return 1.5;
}

static inline uint64_t inlined(uint64_t x)
{
    return x % 3 ? x >> 1 : x + 5;
}

APART uint64_t recursive(uint64_t n) // NOLINT(misc-no-recursion)
{
    return n < 2 ? n : recursive(n - 1) + recursive(n - 2);
}

APART uint64_t throws(uint64_t x)
{
    if (x % 500 == 0)
        throw x; // NOLINT(misc-throw-by-value-catch-by-reference)
    return x + 1;
}

APART void jumps(uint64_t x)
{
    if (x % 500 == 1)
        longjmp(landing, 1); // NOLINT(cert-err52-cpp)
}

APART void try_to_jump(uint64_t x)
{
    if (setjmp(landing)) // NOLINT(cert-err52-cpp)
        sum += 3;
    else
        jumps(x);
}

APART void long_phase(uint64_t (*in_library)(uint64_t))
{
    for (uint64_t i = 0; i < 3000; i++) {
        tail_jump(inlined(i));
        double part = several_exits(i);
        sum += (uint64_t)(2 * part) + inlined(sum) + recursive(i % 4) + in_library(i);
        try {
            sum += throws(i);
        } catch (uint64_t) {
            sum++;
        }
        try_to_jump(i);
    }
    usleep(5000);
}

int main(int count, char **words)
{
    unsigned char before[48];
    memcpy(before, (const void *)tail_jump, sizeof before);
    for (int phase = 0; phase < 6 && count > 1; phase++) {
        void *library = dlopen(words[1], RTLD_NOW);
        if (!library)
            return 1;
        long_phase((uint64_t(*)(uint64_t))dlsym(library, "in_library"));
        dlclose(library);
    }
    printf("sum %lu\n", sum);
    const volatile unsigned char *code = (const unsigned char *)tail_jump;
    int changed = 0;
    for (size_t i = 0; i < sizeof before; i++)
        changed += before[i] != code[i];
    fprintf(stderr, "code is %s\n", changed ? "patched" : "as it was");
}
