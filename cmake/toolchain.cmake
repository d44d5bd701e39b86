set(CROSSTILE_PARENT_STANDARD "${CMAKE_CXX_STANDARD}")
# The sources need C++20. A parent project's later standard is kept; with an earlier one, only the
# installed headers, which are valid C++17, are compiled under it.
if(NOT CMAKE_CXX_STANDARD OR CMAKE_CXX_STANDARD LESS 20 OR CMAKE_CXX_STANDARD EQUAL 98)
    set(CMAKE_CXX_STANDARD 20)
endif()
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_FLAGS_RELEASE "-O2")

# Parsing SystemC, Boost and yaml-cpp dominates the build, so a folder's files compile together.
if(NOT DEFINED CMAKE_UNITY_BUILD)
    set(CMAKE_UNITY_BUILD ON)
endif()
set(CMAKE_UNITY_BUILD_BATCH_SIZE 10)

# Contraction would let results depend on where the compiler fuses a multiply and an add.
add_compile_options(-Wall -Wextra -Wshadow -Wno-missing-field-initializers -ffp-contract=off
                    -fno-math-errno -fno-trapping-math -fopenmp-simd -fno-semantic-interposition)
# GCC takes the joined files for headers, and would warn of their unnamed namespaces.
add_compile_options($<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)
if(CROSSTILE_WERROR)
    add_compile_options(-Werror)
endif()
if(CROSSTILE_SANITIZE)
    set(CMAKE_CXX_FLAGS_RELEASE "-Og")
    add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all -D_GLIBCXX_ASSERTIONS)
    add_link_options(-fsanitize=address,undefined)
endif()
