    .section .text.start
    .globl start
start:
    la sp, stack_top
    la t0, bss_begin
    la t1, bss_end
1:  bgeu t0, t1, 2f
    sw zero, 0(t0)
    addi t0, t0, 4
    j 1b
2:  la t0, on_interrupt
    csrw mtvec, t0
    call main
    tail finish
