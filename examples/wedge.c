/*
 * Solves Poisson's equation on a triangle by conjugate gradients. It knows nothing of wattpath.
 *
 * Each rank gets the same number of grid rows. That looks fair, but the rows shorten towards the
 * tip: of two ranks, one has three quarters of the cells, so the load balance is about 2/3.
 * --balanced gives each rank the same number of cells instead.
 */
#include <math.h>
#include <mpi.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { DEFAULT_SIZE = 800, LEAST_SIZE = 16, MOST_SIZE = 10000, REPORT_EVERY = 400 };
static const double tolerance = 1e-10;

/* The unknowns are the points (i, j) with i > 0, j > 0 and i + j < size. The edge is at zero. */
typedef struct {
    int size;
    int first_row, end_row; /* this rank's */
    int rank, ranks;
} grid;

static int row_end(const grid *g, int j)
{
    return g->size - j;
}

/* A field holds this rank's rows, and a copy of one neighbouring row on either side. */
static double *row(const grid *g, double *field, int j)
{
    return field + (size_t)(j - g->first_row + 1) * (size_t)g->size;
}

static double *new_field(const grid *g)
{
    size_t rows = (size_t)g->end_row - (size_t)g->first_row + 2;
    double *field = calloc(rows * (size_t)g->size, sizeof *field);
    if (!field) {
        fputs("wedge: out of memory\n", stderr);
        MPI_Abort(MPI_COMM_WORLD, 1);
        exit(1);
    }
    return field;
}

static int first_row_of(const grid *g, int rank, bool balanced)
{
    double before = (double)rank / g->ranks;
    /* The part of a triangle above a given row goes with the square of its height. */
    double height = balanced ? 1 - sqrt(1 - before) : before;
    return 1 + (int)lround(height * (g->size - 2));
}

/* The five-point stencil is exact for this cubic, so all error is the solver's. */
static double exact_solution(const grid *g, int i, int j)
{
    double x = (double)i / g->size, y = (double)j / g->size;
    return x * y * (1 - x - y);
}

static double source_term(const grid *g, int i, int j)
{
    return 2.0 * (i + j) / g->size / g->size / g->size;
}

static double combine(double value, MPI_Op operation)
{
    double result;
    MPI_Allreduce(&value, &result, 1, MPI_DOUBLE, operation, MPI_COMM_WORLD);
    return result;
}

static void exchange_rows(const grid *g, double *field)
{
    int below = g->rank > 0 ? g->rank - 1 : MPI_PROC_NULL;
    int above = g->rank < g->ranks - 1 ? g->rank + 1 : MPI_PROC_NULL;
    int first = g->first_row, last = g->end_row - 1;
    MPI_Sendrecv(row(g, field, last), row_end(g, last), MPI_DOUBLE, above, 0,
                 row(g, field, first - 1), row_end(g, first - 1), MPI_DOUBLE, below, 0,
                 MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Sendrecv(row(g, field, first), row_end(g, first), MPI_DOUBLE, below, 1,
                 row(g, field, last + 1), row_end(g, last + 1), MPI_DOUBLE, above, 1,
                 MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

/* Applies the negative Laplacian, and returns the dot product of its input and output. */
static double apply_stencil(const grid *g, double *input, double *output)
{
    exchange_rows(g, input);
    double product = 0;
    for (int j = g->first_row; j < g->end_row; j++) {
        const double *south = row(g, input, j - 1), *here = row(g, input, j);
        const double *north = row(g, input, j + 1);
        double *result = row(g, output, j);
        for (int i = 1; i < row_end(g, j); i++) {
            result[i] = 4 * here[i] - here[i - 1] - here[i + 1] - south[i] - north[i];
            product += here[i] * result[i];
        }
    }
    return combine(product, MPI_SUM);
}

/* target = keep * target + add * other. Returns this rank's part of the new target's square. */
static double blend(const grid *g, double keep, double *target, double add, double *other)
{
    double square = 0;
    for (int j = g->first_row; j < g->end_row; j++) {
        double *to = row(g, target, j);
        const double *from = row(g, other, j);
        for (int i = 1; i < row_end(g, j); i++) {
            to[i] = keep * to[i] + add * from[i];
            square += to[i] * to[i];
        }
    }
    return square;
}

static double largest_error(const grid *g, double *solution)
{
    double error = 0;
    for (int j = g->first_row; j < g->end_row; j++)
        for (int i = 1; i < row_end(g, j); i++)
            error = fmax(error, fabs(row(g, solution, j)[i] - exact_solution(g, i, j)));
    return combine(error, MPI_MAX);
}

static bool solve(const grid *g)
{
    double *solution = new_field(g), *residual = new_field(g);
    double *direction = new_field(g), *image = new_field(g);
    for (int j = g->first_row; j < g->end_row; j++)
        for (int i = 1; i < row_end(g, j); i++)
            row(g, residual, j)[i] = source_term(g, i, j);

    double first_square = combine(blend(g, 0, direction, 1, residual), MPI_SUM);
    double square = first_square, relative = 1;
    int iteration = 0;
    while (relative > tolerance && iteration < 10 * g->size) {
        double step = square / apply_stencil(g, direction, image);
        blend(g, 1, solution, step, direction);
        double next_square = combine(blend(g, 1, residual, -step, image), MPI_SUM);
        blend(g, next_square / square, direction, 1, residual);
        square = next_square;
        relative = sqrt(square / first_square);
        if (++iteration % REPORT_EVERY == 0 && g->rank == 0)
            printf("iteration %5d  residual %.2e\n", iteration, relative);
    }

    bool converged = relative <= tolerance;
    double error = largest_error(g, solution);
    if (g->rank == 0)
        printf("%s after %d iterations; largest error %.1e\n", converged ? "converged" : "gave up",
               iteration, error);
    free(solution);
    free(residual);
    free(direction);
    free(image);
    return converged;
}

static bool parse_arguments(char **words, grid *g, bool *balanced)
{
    for (; *words; words++) {
        if (strcmp(*words, "--balanced") == 0) {
            *balanced = true;
            continue;
        }
        char *end;
        long size = strtol(*words, &end, 10);
        if (*end || size < LEAST_SIZE || size > MOST_SIZE)
            return false;
        g->size = (int)size;
    }
    /* Every rank needs a row, whichever way they are split. */
    return g->size - 2 >= 2 * g->ranks;
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    grid g = {.size = DEFAULT_SIZE};
    MPI_Comm_rank(MPI_COMM_WORLD, &g.rank);
    MPI_Comm_size(MPI_COMM_WORLD, &g.ranks);

    bool balanced = false;
    int status = 2;
    if (parse_arguments(argv + 1, &g, &balanced)) {
        g.first_row = first_row_of(&g, g.rank, balanced);
        g.end_row = first_row_of(&g, g.rank + 1, balanced);
        status = solve(&g) ? 0 : 1;
    } else if (g.rank == 0) {
        fprintf(stderr,
                "usage: wedge [--balanced] [SIZE]\n"
                "SIZE is from %d to %d, and at least 2 more than twice the ranks.\n",
                LEAST_SIZE, MOST_SIZE);
    }
    MPI_Finalize();
    return status;
}
