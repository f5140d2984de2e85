// An exception ends the region that it leaves.
#include <wattpath.h>

#include <chrono>
#include <iostream>
#include <stdexcept>
#include <thread>

int main()
{
    wattpath::region outer("outer");
    try {
        wattpath::region inner("inner");
        std::this_thread::sleep_for(std::chrono::milliseconds(100));
        throw std::runtime_error("done");
    } catch (const std::exception &error) {
        std::cout << error.what() << "\n";
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(200));
}
