#include "pnm.h"

#include <ctype.h>
#include <errno.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    LARGEST_NUMBER = 65535,
};

/* Skips spaces and comments, and takes one character past the number. -1 if there is none. */
static long read_number(FILE *file)
{
    int next = getc(file);
    for (bool in_comment = false; next != EOF; next = getc(file)) {
        in_comment = next == '#' || (in_comment && next != '\n' && next != '\r');
        if (!in_comment && !isspace(next))
            break;
    }
    long number = isdigit(next) ? 0 : -1;
    for (; isdigit(next) && number <= LARGEST_NUMBER; next = getc(file))
        number = number * 10 + (next - '0');
    return number <= LARGEST_NUMBER ? number : -1;
}

static long read_sample(FILE *file, bool is_plain, long white)
{
    if (is_plain)
        return read_number(file);
    long high = white > 255 ? getc(file) : 0, low = getc(file);
    return low == EOF ? -1 : high * 256 + low;
}

static const char *read_pixels(FILE *file, int format, long white, struct image *image)
{
    bool is_plain = format < '5', has_color = format == '3' || format == '6';
    for (size_t i = 0; i < image->width * image->height; i++) {
        long sample = 0;
        for (int channel = 0; channel < 3; channel++) {
            if (has_color || channel == 0)
                sample = read_sample(file, is_plain, white);
            if (sample < 0 || sample > white)
                return "its pixels are cut short or out of range";
            image->pixels[i] = image->pixels[i] << 8 | (sample * 255 + white / 2) / white;
        }
    }
    return NULL;
}

static const char *read_image(FILE *file, struct image *image)
{
    int format = getc(file) == 'P' ? getc(file) : EOF;
    if (format != '2' && format != '3' && format != '5' && format != '6')
        return "not a PGM or PPM image";
    long width = read_number(file), height = read_number(file), white = read_number(file);
    if (width < 1 || height < 1 || white < 1)
        return "its width, height and depth must be from 1 to 65535";
    *image = (struct image){width, height, calloc(width * height, sizeof(uint32_t))};
    return image->pixels ? read_pixels(file, format, white, image) : "out of memory";
}

const char *pnm_read(const char *path, struct image *image)
{
    *image = (struct image){0};
    FILE *file = fopen(path, "rb");
    if (!file)
        return strerror(errno);
    const char *problem = read_image(file, image);
    fclose(file);
    return problem;
}

const char *pgm_write(const char *path, const uint8_t *pixels, size_t width, size_t height)
{
    FILE *file = fopen(path, "wb");
    if (!file)
        return strerror(errno);
    fprintf(file, "P5\n%zu %zu\n255\n", width, height);
    bool written = fwrite(pixels, width, height, file) == height;
    return fclose(file) == 0 && written ? NULL : strerror(errno);
}
