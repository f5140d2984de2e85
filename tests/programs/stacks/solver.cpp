/* Usage: solver fixed|moving|stream. As solver.c, with a class, a template and a stream. */
#include "stacks/workers.h"

#include <fstream>
#include <string>

namespace fem
{

struct mesh {
    virtual ~mesh() = default;
    virtual NOT_INLINED void assemble(int ms) const
    {
        COMPUTE("", ms);
    }
};

template <int Ms> NOT_INLINED void smooth()
{
    COMPUTE("", Ms);
}

void write_table(std::ofstream &file)
{
    file.seekp(0);
    for (int row = 0; row < 2000; row++)
        file << row << ' ' << row / 7.0 << '\n';
}

NOT_INLINED void write_stream()
{
    std::ofstream file("output");
    file.exceptions(std::ios::failbit | std::ios::badbit);
    REPEAT(200, write_table(file));
}

} // namespace fem

static std::string chosen;

static void play()
{
    const fem::mesh mesh;
    for (; step < 4; next_step()) {
        fem::smooth<90>();
        if (chosen != "stream")
            mesh.assemble(worker == (chosen == "moving" ? step % 2 : 1) ? 210 : 50);
        else if (worker == 0)
            fem::write_stream();
    }
}

int main(int, char **argv)
{
    chosen = argv[1];
    on_each_worker(play);
}
