#include "tape.h"

#include <fcntl.h>
#include <unistd.h>

static int drives[4];

static size_t next_size(int drive)
{
    size_t size;
    return read(drives[drive], &size, sizeof size) == sizeof size ? size : 0;
}

long tape_mount(int drive, const char *path)
{
    return drives[drive] = open(path, O_RDWR | O_CREAT | O_TRUNC, 0600);
}

long tape_write(int drive, const void *record, size_t size)
{
    return write(drives[drive], &size, sizeof size) < 0 ? -1 : write(drives[drive], record, size);
}

long tape_read(int drive, void *record)
{
    return read(drives[drive], record, next_size(drive));
}

long tape_rewind(int drive)
{
    return lseek(drives[drive], 0, SEEK_SET);
}

long tape_skip(int drive)
{
    return lseek(drives[drive], (off_t)next_size(drive), SEEK_CUR);
}
