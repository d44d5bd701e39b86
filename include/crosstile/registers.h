/* Made from sim/cosim/peripheral/registers.toml by python/make_registers.py; do not edit. */
/* clang-format off */
#ifndef CROSSTILE_REGISTERS_H
#define CROSSTILE_REGISTERS_H

#define CROSSTILE_MAP_VERSION 1u
#define CROSSTILE_MAP_BYTES 0x600u

/* Byte offsets. A 64-bit register has its low word first. */
/* u32, r. Which device this is. */
#define CROSSTILE_REG_ID 0x000u
/* u32, r. Of this map. */
#define CROSSTILE_REG_VERSION 0x004u
/* u32, w. Starts a job with the values that the registers hold now. */
#define CROSSTILE_REG_COMMAND 0x008u
/* u32, w. Any value but 0 ends the job, drops the weights and clears the registers. */
#define CROSSTILE_REG_RESET 0x00Cu
/* u32, r. A command that is accepted clears DONE and ERROR. */
#define CROSSTILE_REG_STATUS 0x010u
/* u32, r. Why STATUS has ERROR. */
#define CROSSTILE_REG_ERROR 0x014u
/* u32, rw. The line is high while this and IRQ_STATUS share a bit. */
#define CROSSTILE_REG_IRQ_ENABLE 0x018u
/* u32, w1c. Write a bit to clear it. */
#define CROSSTILE_REG_IRQ_STATUS 0x01Cu
/* u64, r. Of the DMA transaction that failed. */
#define CROSSTILE_REG_ERROR_ADDRESS 0x020u
/* u64, rw. A compiled network; for a tile, COLUMNS lines of ROWS floats. */
#define CROSSTILE_REG_WEIGHTS_ADDRESS 0x040u
/* u64, rw. The size of that buffer. */
#define CROSSTILE_REG_WEIGHTS_BYTES 0x048u
/* u64, rw. SAMPLES samples, each with all its inputs in turn, in row-major order. */
#define CROSSTILE_REG_INPUT_ADDRESS 0x050u
/* u64, rw. The size of that buffer. */
#define CROSSTILE_REG_INPUT_BYTES 0x058u
/* u64, rw. Where the results go, as floats, laid out as the inputs are. */
#define CROSSTILE_REG_OUTPUT_ADDRESS 0x060u
/* u64, rw. The size of that buffer. */
#define CROSSTILE_REG_OUTPUT_BYTES 0x068u
/* u64, rw. 32-bit class labels, or floats for a squared error; a tile's gradients. */
#define CROSSTILE_REG_TARGET_ADDRESS 0x070u
/* u64, rw. The size of that buffer. */
#define CROSSTILE_REG_TARGET_BYTES 0x078u
/* u32, rw. Samples in the job; for a tile, vectors. */
#define CROSSTILE_REG_SAMPLES 0x080u
/* u32, rw. How the inputs are stored. */
#define CROSSTILE_REG_INPUT_FORMAT 0x084u
/* f32, rw. 0 stands for the config's optimizer.learning_rate. */
#define CROSSTILE_REG_LEARNING_RATE 0x088u
/* u32, rw. The time since programming, for AGE. */
#define CROSSTILE_REG_AGE_SECONDS 0x08Cu
/* u32, rw. Accelerator only. LOAD reads it. */
#define CROSSTILE_REG_MODE 0x090u
/* u32, rw. Tile only. Inputs in use; PROGRAM reads it. */
#define CROSSTILE_REG_ROWS 0x094u
/* u32, rw. Tile only. Outputs in use; PROGRAM reads it. */
#define CROSSTILE_REG_COLUMNS 0x098u
/* u64, r. Values in one sample of all the loaded network's inputs. */
#define CROSSTILE_REG_INPUT_WORDS 0x100u
/* u64, r. Values in one sample of all its outputs. */
#define CROSSTILE_REG_OUTPUT_WORDS 0x108u
/* u64, r. Values in one sample's targets; 0 if it cannot be trained. */
#define CROSSTILE_REG_TARGET_WORDS 0x110u
/* u32, r. Accelerator only. The most samples in a step. A larger job takes several steps. */
#define CROSSTILE_REG_BATCH 0x118u
/* u32, r. Accelerator only. Tiles that hold its weights. */
#define CROSSTILE_REG_TILES 0x11Cu
/* f32, r. Accelerator only. The mean over the last TRAIN's samples. */
#define CROSSTILE_REG_LOSS 0x120u
/* u32, r. Accelerator only. 1 if its targets are class labels. */
#define CROSSTILE_REG_TAKES_LABELS 0x124u
/* u32, r. The config's tile.rows. */
#define CROSSTILE_REG_TILE_ROWS 0x128u
/* u32, r. The config's tile.columns. */
#define CROSSTILE_REG_TILE_COLUMNS 0x12Cu
/* u64, r. Tile mat-vecs of all phases. */
#define CROSSTILE_REG_MATVECS 0x200u
/* u64, r. Further mat-vecs that bound management asked for. */
#define CROSSTILE_REG_RETRY_MATVECS 0x208u
/* u64, r. Reads of the fast array by transfers. */
#define CROSSTILE_REG_TRANSFER_MATVECS 0x210u
/* u64, r. Pulsed outer products. */
#define CROSSTILE_REG_RANK_ONE_UPDATES 0x218u
/* u64, r. Coincidences at devices. */
#define CROSSTILE_REG_PULSES 0x220u
/* u64, r. Of all reads. */
#define CROSSTILE_REG_ADC_CONVERSIONS 0x228u
/* u64, r. The chip's working time, without the host's DMA. */
#define CROSSTILE_REG_TIME_PS 0x230u
/* u64, r. Its energy in that time, with leakage. It stops at 2^64 - 1. */
#define CROSSTILE_REG_ENERGY_FJ 0x238u
/* u64, r. Read from and written to the host's memory. */
#define CROSSTILE_REG_DMA_BYTES 0x240u
/* u64, r. The time that the host's bus and memory took for them. */
#define CROSSTILE_REG_DMA_TIME_PS 0x248u
/* text, r. The error in words, ending in a zero byte. */
#define CROSSTILE_REG_ERROR_TEXT 0x400u
#define CROSSTILE_ERROR_TEXT_BYTES 512u

/* crosstile::Accelerator */
#define CROSSTILE_ID_ACCELERATOR 0x58544143u
/* crosstile::TilePeripheral */
#define CROSSTILE_ID_TILE 0x5854544Cu

/* Accelerator only. Takes the compiled network at WEIGHTS, and clears the counters. */
#define CROSSTILE_COMMAND_LOAD 1u
/* Accelerator only. Runs the network on INPUT, and writes OUTPUT. */
#define CROSSTILE_COMMAND_INFER 2u
/* Accelerator only. Trains on INPUT and TARGET, in order, a step for each BATCH samples. */
#define CROSSTILE_COMMAND_TRAIN 3u
/* Lets PCM devices drift until AGE_SECONDS, and compensates if the config says so. */
#define CROSSTILE_COMMAND_AGE 4u
/* Sets the counters to 0. */
#define CROSSTILE_COMMAND_CLEAR_COUNTERS 5u
/* Tile only. Writes the matrix at WEIGHTS into the array. */
#define CROSSTILE_COMMAND_PROGRAM 16u
/* Tile only. OUTPUT = W x, for each vector of ROWS values at INPUT. */
#define CROSSTILE_COMMAND_FORWARD 17u
/* Tile only. OUTPUT = W^T d, for each vector of COLUMNS values at INPUT. */
#define CROSSTILE_COMMAND_BACKWARD 18u
/* Tile only. One step of W -= rate d x^T, for each pair of x at INPUT and d at TARGET. */
#define CROSSTILE_COMMAND_UPDATE 19u
/* Tile only. Copies the matrix to OUTPUT, free of noise and of cost: an aid to debugging. */
#define CROSSTILE_COMMAND_READ_WEIGHTS 20u

/* A job is under way. */
#define CROSSTILE_STATUS_BUSY 1u
/* The last job ended well. */
#define CROSSTILE_STATUS_DONE 2u
/* A job failed, or a command was turned away. */
#define CROSSTILE_STATUS_ERROR 4u
/* The device holds weights. */
#define CROSSTILE_STATUS_LOADED 8u

/* A job ended well. */
#define CROSSTILE_IRQ_DONE 1u
/* A job failed, or a command was turned away. */
#define CROSSTILE_IRQ_ERROR 2u

/* No error. */
#define CROSSTILE_ERROR_NONE 0u
/* This device, config or network has no such command. */
#define CROSSTILE_ERROR_BAD_COMMAND 1u
/* A command came during a job. That job goes on. */
#define CROSSTILE_ERROR_BUSY 2u
/* The command needs LOAD or PROGRAM first. */
#define CROSSTILE_ERROR_NOT_LOADED 3u
/* A buffer is too small, or a size is 0 or past its limit. */
#define CROSSTILE_ERROR_BAD_LENGTH 4u
/* MODE, INPUT_FORMAT or LEARNING_RATE has no meaning. */
#define CROSSTILE_ERROR_BAD_PARAMETER 5u
/* The host's bus refused the DMA at ERROR_ADDRESS. */
#define CROSSTILE_ERROR_BUS 6u
/* WEIGHTS holds no compiled network, a damaged one or a newer version. */
#define CROSSTILE_ERROR_BAD_IMAGE 7u
/* This chip cannot run that network. */
#define CROSSTILE_ERROR_DOES_NOT_FIT 8u
/* A value is NaN or infinite, or a label is no class. */
#define CROSSTILE_ERROR_BAD_DATA 9u
/* The job stopped half-way, as when training diverges. The weights are dropped. */
#define CROSSTILE_ERROR_FAILED 10u

/* IEEE floats. */
#define CROSSTILE_FORMAT_FLOAT32 0u
/* Unsigned bytes, each divided by 255. */
#define CROSSTILE_FORMAT_PIXEL8 1u

/* Values go through the chip. */
#define CROSSTILE_MODE_FUNCTIONAL 0u
/* Only shapes do. Buffers still move, and every result is NaN. */
#define CROSSTILE_MODE_TIMING 1u

/* X(name, bytes, access) for each register. */
#define CROSSTILE_FOR_EACH_REGISTER(X) \
    X(ID, 4, READ) \
    X(VERSION, 4, READ) \
    X(COMMAND, 4, WRITE) \
    X(RESET, 4, WRITE) \
    X(STATUS, 4, READ) \
    X(ERROR, 4, READ) \
    X(IRQ_ENABLE, 4, READ_WRITE) \
    X(IRQ_STATUS, 4, CLEAR) \
    X(ERROR_ADDRESS, 8, READ) \
    X(WEIGHTS_ADDRESS, 8, READ_WRITE) \
    X(WEIGHTS_BYTES, 8, READ_WRITE) \
    X(INPUT_ADDRESS, 8, READ_WRITE) \
    X(INPUT_BYTES, 8, READ_WRITE) \
    X(OUTPUT_ADDRESS, 8, READ_WRITE) \
    X(OUTPUT_BYTES, 8, READ_WRITE) \
    X(TARGET_ADDRESS, 8, READ_WRITE) \
    X(TARGET_BYTES, 8, READ_WRITE) \
    X(SAMPLES, 4, READ_WRITE) \
    X(INPUT_FORMAT, 4, READ_WRITE) \
    X(LEARNING_RATE, 4, READ_WRITE) \
    X(AGE_SECONDS, 4, READ_WRITE) \
    X(MODE, 4, READ_WRITE) \
    X(ROWS, 4, READ_WRITE) \
    X(COLUMNS, 4, READ_WRITE) \
    X(INPUT_WORDS, 8, READ) \
    X(OUTPUT_WORDS, 8, READ) \
    X(TARGET_WORDS, 8, READ) \
    X(BATCH, 4, READ) \
    X(TILES, 4, READ) \
    X(LOSS, 4, READ) \
    X(TAKES_LABELS, 4, READ) \
    X(TILE_ROWS, 4, READ) \
    X(TILE_COLUMNS, 4, READ) \
    X(MATVECS, 8, READ) \
    X(RETRY_MATVECS, 8, READ) \
    X(TRANSFER_MATVECS, 8, READ) \
    X(RANK_ONE_UPDATES, 8, READ) \
    X(PULSES, 8, READ) \
    X(ADC_CONVERSIONS, 8, READ) \
    X(TIME_PS, 8, READ) \
    X(ENERGY_FJ, 8, READ) \
    X(DMA_BYTES, 8, READ) \
    X(DMA_TIME_PS, 8, READ) \
    X(ERROR_TEXT, 512, READ)

#endif
