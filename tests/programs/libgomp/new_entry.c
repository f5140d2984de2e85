/* Stands in for a libgomp that has an entry point which GCC 15's has not. */
void GOMP_barrier_ext(int kind)
{
    (void)kind;
}
