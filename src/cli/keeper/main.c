/* usage: weft-keeper ID STARTER
 * A program of its own, which keeper_start runs: see store/keeper.h. */
#include "io/journal.h"
#include "store/keeper.h"

#include <stdlib.h>

int main(int argc, char **argv)
{
    if (argc != 3)
        return 2;
    keeper_run(strtoull(argv[1], NULL, 16), (pid_t)strtol(argv[2], NULL, 10), journal_settle);
    return 0;
}
