cmake_minimum_required(VERSION 3.25)
project(RiscvPlatform LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 17)
find_package(Crosstile REQUIRED)
find_package(PkgConfig REQUIRED)
find_package(ZLIB REQUIRED)
pkg_check_modules(Unicorn REQUIRED IMPORTED_TARGET unicorn)
find_program(RISCV_GCC riscv64-unknown-elf-gcc REQUIRED)
find_program(RISCV_OBJCOPY riscv64-unknown-elf-objcopy REQUIRED)

set(source "${CMAKE_CURRENT_SOURCE_DIR}/firmware")
set(firmware "${CMAKE_CURRENT_BINARY_DIR}/firmware.bin")
# Of Crosstile, the firmware uses only the header with the register map.
add_custom_command(
    OUTPUT "${firmware}"
    COMMAND "${RISCV_GCC}" -misa-spec=2.2 -march=rv32im -mabi=ilp32 -O2 -Wall -Wextra -Werror
            -ffreestanding -nostdlib -Wl,--no-warn-rwx-segments
            "-idirafter$<JOIN:$<TARGET_PROPERTY:Crosstile::cosim,INTERFACE_INCLUDE_DIRECTORIES>,;-idirafter>"
            -T "${source}/link.ld" "${source}/start.S" "${source}/main.c" -lgcc -o firmware.elf
    COMMAND "${RISCV_OBJCOPY}" -O binary firmware.elf "${firmware}"
    DEPENDS firmware/link.ld firmware/start.S firmware/main.c firmware/memory_map.h
    COMMAND_EXPAND_LISTS VERBATIM)

add_executable(riscv_platform platform.cpp "${firmware}")
target_compile_definitions(riscv_platform PRIVATE FIRMWARE="${firmware}")
target_link_libraries(riscv_platform PRIVATE Crosstile::sim PkgConfig::Unicorn ZLIB::ZLIB)
