/* Writes the demo's picture as a PPM: cloth in a plain weave, with some grain for the blur to
 * remove. */
#include <math.h>
#include <stdint.h>
#include <stdio.h>

enum {
    WIDTH = 1280,
    HEIGHT = 720,
    PITCH = 80, /* from one thread to the next */
};

static const double WARP[3] = {230, 220, 195}, WEFT[3] = {60, 130, 220};

/* How bright a thread is at `across`, measured in threads: round, with gaps between. */
static double thread_light(double across)
{
    double offset = (across - floor(across) - 0.5) / 0.4;
    return fabs(offset) < 1 ? 0.5 + 0.5 * sqrt(1 - offset * offset) : 0;
}

static void write_pixel(FILE *file, int x, int y, double grain)
{
    double u = (x + 18 * sin(y / 130.0)) / PITCH + 1, v = (y + 24 * sin(x / 170.0)) / PITCH + 1;
    double warp = thread_light(u), weft = thread_light(v);
    int shows_warp = weft == 0 || (warp > 0 && ((int)u + (int)v) % 2 == 0);
    for (int channel = 0; channel < 3; channel++)
        putc((int)(grain + (shows_warp ? warp * WARP[channel] : weft * WEFT[channel])), file);
}

int main(int argc, char **argv)
{
    if (argc != 2) {
        fputs("usage: scene OUT.ppm\n", stderr);
        return 2;
    }
    FILE *file = fopen(argv[1], "wb");
    if (file) {
        fprintf(file, "P6\n%d %d\n255\n", WIDTH, HEIGHT);
        uint32_t random = 1;
        for (int i = 0; i < WIDTH * HEIGHT; i++) {
            random = random * 1664525 + 1013904223;
            write_pixel(file, i % WIDTH, i / WIDTH, random >> 28);
        }
    }
    if (file && fclose(file) == 0)
        return 0;
    perror(argv[1]);
    return 2;
}
