/* A program to link with module.c. */
void region(void);

#ifdef NEW_ENTRY
void GOMP_barrier_ext(int kind);
#endif

int main(void)
{
    region();
#ifdef NEW_ENTRY
    GOMP_barrier_ext(0);
#endif
}
