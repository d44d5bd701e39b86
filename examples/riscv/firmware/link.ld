ENTRY(start)

MEMORY { ram : ORIGIN = 0x80000000, LENGTH = 1M }

SECTIONS {
    .text : { *(.text.start) *(.text*) } > ram
    .rodata : { *(.rodata* .srodata*) } > ram
    /* On pages of their own: a store beside code makes the emulator translate it again. */
    .data ALIGN(4K) : { *(.data* .sdata*) } > ram
    .bss : { bss_begin = .; *(.bss* .sbss* COMMON) . = ALIGN(4); bss_end = .; } > ram
    stack_top = ORIGIN(ram) + LENGTH(ram);
}
