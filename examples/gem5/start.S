# The start of the bare-metal program, the kernel's image, and the two instructions that C lacks.
    .section .text.startup
    .globl _start, wait_for_interrupt, image, image_end
_start:
    la sp, stack_top
    call main
    mv a1, a0
    li a0, 0
    .word 0x4400007b    # gem5's m5_fail(delay, code), which ends the run with that code
1:  j 1b

# It wakes for an external interrupt, which is not taken, since mstatus has them off.
wait_for_interrupt:
    li t0, 1 << 11
    csrs mie, t0
    wfi
    ret

    .data
    .balign 64
image:
    .incbin "vadd.img"
image_end:

    .bss
    .balign 16
    .space 4096
stack_top:
