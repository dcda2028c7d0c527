/* Netpbm images. A function that fails returns the reason, and otherwise NULL. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

struct image {
    size_t width, height;
    uint32_t *pixels; /* 0xRRGGBB; the caller frees them, also after a failure */
};

/* Reads a PGM or PPM, binary or plain, of any depth. */
const char *pnm_read(const char *path, struct image *image);
const char *pgm_write(const char *path, const uint8_t *pixels, size_t width, size_t height);

#ifdef __cplusplus
}
#endif
