/* What the firmware and the platform agree on. */
#ifndef MEMORY_MAP_H
#define MEMORY_MAP_H

#include <stdint.h>

#define CONSOLE_BASE 0x10000000u
#define CONSOLE_PUT 0x0u  /* Prints a character. */
#define CONSOLE_EXIT 0x4u /* Ends the simulation with this status. */
#define ACCELERATOR_BASE 0x40000000u
#define RAM_BASE 0x80000000u
#define RAM_BYTES 0x4000000u

/* The firmware has the RAM below this. The loader puts a boot_info here, and the files after it. */
#define BOOT_INFO (RAM_BASE + 0x100000u)

struct boot_file {
    uint32_t address;
    uint32_t bytes;
};

struct boot_info {
    struct boot_file network;
    struct boot_file images; /* In the IDX format, as are the labels. */
    struct boot_file labels;
    uint32_t samples;
};

#endif
