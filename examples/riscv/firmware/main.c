/* Classifies Fashion-MNIST images on the accelerator, by registers, DMA and interrupt. */

#include <crosstile/registers.h>

#include "memory_map.h"

#define WORD(address) (*(volatile uint32_t*)(address))
#define REGISTER(name) WORD(ACCELERATOR_BASE + CROSSTILE_REG_##name)
#define WIDE(name) read_wide(ACCELERATOR_BASE + CROSSTILE_REG_##name)
#define SET_BUFFER(name, address, bytes) \
    (REGISTER(name##_ADDRESS) = (uint32_t)(address), REGISTER(name##_BYTES) = (bytes))

enum { PIXELS = 28 * 28, CLASSES = 10, MOST_SAMPLES = 256 };
enum { IMAGES_HEADER = 16, LABELS_HEADER = 8 };
enum { MSTATUS_MIE = 1 << 3, MIE_EXTERNAL = 1 << 11 };
enum { LEAST_PERCENT = 70 };

static volatile uint32_t interrupts;
static float scores[MOST_SAMPLES][CLASSES];

static uint64_t read_wide(uint32_t address) {
    return WORD(address) | (uint64_t)WORD(address + 4) << 32;
}

static void print(const volatile char* text) {
    for (char letter; (letter = *text++) != 0;) {
        WORD(CONSOLE_BASE + CONSOLE_PUT) = letter;
    }
}

static void print_figure(const char* name, uint64_t value) {
    char digits[22];
    char* first = digits + sizeof(digits);
    *--first = 0;
    *--first = '\n';
    do {
        *--first = (char)('0' + value % 10);
        value /= 10;
    } while (value > 0);
    print(name);
    print(": ");
    print(first);
}

__attribute__((noreturn)) void finish(int status) {
    WORD(CONSOLE_BASE + CONSOLE_EXIT) = status;
    for (;;) {
        __asm__ volatile("wfi");
    }
}

static void require(int holds, const char* what) {
    if (!holds) {
        print("FAILED: ");
        print(what);
        print("\n");
        print((const volatile char*)(ACCELERATOR_BASE + CROSSTILE_REG_ERROR_TEXT));
        print("\n");
        finish(1);
    }
}

__attribute__((interrupt("machine"), aligned(4))) void on_interrupt(void) {
    REGISTER(IRQ_STATUS) = REGISTER(IRQ_STATUS);
    ++interrupts;
}

/* Sleeps until the job ends, and returns its error code. */
static uint32_t run(uint32_t command) {
    const uint32_t before = interrupts;
    __asm__ volatile("fence" ::: "memory");
    REGISTER(COMMAND) = command;
    /* Interrupts are masked between the test and the wfi, so that none can slip in there. */
    while (interrupts == before) {
        __asm__ volatile("wfi; csrs mstatus, %0; nop; csrc mstatus, %0" ::"r"(MSTATUS_MIE)
                         : "memory");
    }
    return REGISTER(ERROR);
}

static uint32_t best_class(const float* score) {
    uint32_t best = 0;
    for (uint32_t each = 1; each < CLASSES; ++each) {
        best = score[each] > score[best] ? each : best;
    }
    return best;
}

static uint32_t classify(const uint8_t* images, const uint8_t* labels, uint32_t samples) {
    SET_BUFFER(INPUT, images, samples * PIXELS);
    SET_BUFFER(OUTPUT, scores, sizeof(scores));
    REGISTER(SAMPLES) = samples;
    require(run(CROSSTILE_COMMAND_INFER) == CROSSTILE_ERROR_NONE, "inference");
    uint32_t right = 0;
    for (uint32_t sample = 0; sample < samples; ++sample) {
        right += best_class(scores[sample]) == labels[sample];
    }
    return right;
}

int main(void) {
    const struct boot_info* boot = (const struct boot_info*)BOOT_INFO;
    require(REGISTER(ID) == CROSSTILE_ID_ACCELERATOR && REGISTER(VERSION) == CROSSTILE_MAP_VERSION,
            "identity");
    require(boot->samples <= (boot->images.bytes - IMAGES_HEADER) / PIXELS &&
                boot->samples <= boot->labels.bytes - LABELS_HEADER,
            "the data set has fewer samples");
    REGISTER(IRQ_ENABLE) = CROSSTILE_IRQ_DONE | CROSSTILE_IRQ_ERROR;
    __asm__ volatile("csrs mie, %0" ::"r"(MIE_EXTERNAL));

    /* A fault must leave the device usable. */
    SET_BUFFER(WEIGHTS, 0x1000, boot->network.bytes);
    require(run(CROSSTILE_COMMAND_LOAD) == CROSSTILE_ERROR_BUS && WIDE(ERROR_ADDRESS) == 0x1000,
            "a bad address is reported");

    SET_BUFFER(WEIGHTS, boot->network.address, boot->network.bytes);
    require(run(CROSSTILE_COMMAND_LOAD) == CROSSTILE_ERROR_NONE, "loading the network");
    require(WIDE(INPUT_WORDS) == PIXELS && WIDE(OUTPUT_WORDS) == CLASSES, "the network's shape");

    const uint8_t* images = (const uint8_t*)boot->images.address + IMAGES_HEADER;
    const uint8_t* labels = (const uint8_t*)boot->labels.address + LABELS_HEADER;
    const uint32_t batch = REGISTER(BATCH) < MOST_SAMPLES ? REGISTER(BATCH) : MOST_SAMPLES;
    uint32_t right = 0;
    REGISTER(INPUT_FORMAT) = CROSSTILE_FORMAT_PIXEL8;
    for (uint32_t first = 0; first < boot->samples; first += batch) {
        const uint32_t left = boot->samples - first;
        right += classify(images + first * PIXELS, labels + first, left < batch ? left : batch);
    }

    print_figure("images", boot->samples);
    print_figure("right", right);
    print_figure("interrupts", interrupts);
    print_figure("matvecs", WIDE(MATVECS));
    print_figure("retry_matvecs", WIDE(RETRY_MATVECS));
    print_figure("time_ps", WIDE(TIME_PS));
    print_figure("energy_fj", WIDE(ENERGY_FJ));
    print_figure("dma_bytes", WIDE(DMA_BYTES));
    require(100 * right >= LEAST_PERCENT * boot->samples, "the accuracy is below 70%");
    return 0;
}
