#include "bump.gear.h"

#include <iostream>

int main() {
    int *number = gears_new(int, 1);
    gears_start_bump(number, nullptr);
    const int status = gears_wait();
    std::cout << *number << " with " << GEARS_VERSION << '\n';
    return status;
}
