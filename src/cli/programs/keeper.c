/* A program of its own, which keeper_start runs: see launch/supervise/keeper.h. */
#include "launch/supervise/keeper.h"
#include "launch/process/variables.h"
#include "storage/record/journal.h"

int main(int argc, char **argv)
{
    uint64_t orders[KEEPER_ORDERS];
    if (argc != 2 || !variable_parse(argv[1], orders, KEEPER_ORDERS))
        return 2;
    keeper_run(orders, journal_flush);
    return 0;
}
