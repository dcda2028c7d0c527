/* backup COUNT: writes so many records of 1,000 bytes, and reads the third back. */
#include "tape.h"

#include <stdlib.h>

int main(int argc, char **argv)
{
    static char record[1000];
    tape_mount(2, "monday");
    for (int left = argc > 1 ? (int)strtol(argv[1], NULL, 10) : 0; left > 0; left--)
        tape_write(2, record, sizeof record);
    tape_rewind(2);
    tape_skip(2);
    tape_skip(2);
    return tape_read(2, record) != sizeof record;
}
