/* A library with TLS_BYTES of initial-exec TLS, which has to lie beside each thread's stack. */
#ifndef TLS_BYTES
#define TLS_BYTES 1024
#endif

static __thread volatile char room[TLS_BYTES] __attribute__((tls_model("initial-exec")));

int solve(int *result)
{
    room[TLS_BYTES - 1] += 7;
    *result = (unsigned char)room[TLS_BYTES - 1];
    return 0;
}
