/* Adds two vectors on the fabric, with no operating system, and returns how many sums are wrong. */
#include <weft/fabric.h>

#define FABRIC 0x10010000UL
#define PLIC 0xc000000UL
#define WORD(address) (*(volatile uint32_t *)(address))
#define LONG(address) (*(volatile uint64_t *)(address))

enum {
    COUNT = 64,
    LINE = 1,
    PLIC_ENABLE = 0x2000,
    PLIC_CLAIM = 0x200004,
};

extern const char image[], image_end[];
void wait_for_interrupt(void);

static volatile int32_t a[COUNT], b[COUNT], c[COUNT];

static uint32_t command(uint32_t control)
{
    WORD(FABRIC + WEFT_FABRIC_CONTROL) = control;
    while (WORD(PLIC + PLIC_CLAIM) != LINE)
        wait_for_interrupt();
    uint32_t status = WORD(FABRIC + WEFT_FABRIC_STATUS);
    WORD(FABRIC + WEFT_FABRIC_CONTROL) = WEFT_FABRIC_ACKNOWLEDGE;
    WORD(PLIC + PLIC_CLAIM) = LINE;
    return status;
}

static void bind(uint64_t argument, const volatile int32_t *vector)
{
    LONG(FABRIC + WEFT_FABRIC_ARGUMENTS + 16 * argument) = (uintptr_t)vector;
    LONG(FABRIC + WEFT_FABRIC_ARGUMENTS + 16 * argument + 8) = COUNT;
}

int main(void)
{
    for (int i = 0; i < COUNT; i++) {
        a[i] = i * i;
        b[i] = 1000 - i;
    }
    WORD(PLIC + 4UL * LINE) = 1; /* its priority */
    WORD(PLIC + PLIC_ENABLE) = 1 << LINE;
    WORD(FABRIC + WEFT_FABRIC_INTERRUPT_ENABLE) = 1;
    LONG(FABRIC + WEFT_FABRIC_IMAGE_ADDRESS) = (uintptr_t)image;
    WORD(FABRIC + WEFT_FABRIC_IMAGE_SIZE) = (uint32_t)(image_end - image);
    WORD(FABRIC + WEFT_FABRIC_COUNT) = COUNT;
    bind(0, a);
    bind(1, b);
    bind(2, c);
    if (command(WEFT_FABRIC_LOAD) != WEFT_FABRIC_DONE ||
        command(WEFT_FABRIC_START) != WEFT_FABRIC_DONE)
        return 255;
    int wrong = 0;
    for (int i = 0; i < COUNT; i++)
        wrong += c[i] != i * i + 1000 - i;
    return wrong;
}
