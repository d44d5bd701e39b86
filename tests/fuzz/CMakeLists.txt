# Clang instruments the readers for libFuzzer; see scripts/fuzz. With another compiler the same
# engine is guided only by which error an input gets, which needs no second build.
add_executable(fuzz_readers main.cpp readers.cpp)
target_link_libraries(fuzz_readers PRIVATE command)
set_target_properties(fuzz_readers PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")
if(CMAKE_CXX_FLAGS MATCHES "fuzzer-no-link")
    target_link_options(fuzz_readers PRIVATE -fsanitize=fuzzer)
else()
    file(GLOB llvm_folders /usr/lib/llvm-*/lib)
    find_library(LIBFUZZER Fuzzer PATHS ${llvm_folders})
    if(LIBFUZZER)
        # Whole, so that its main comes before SystemC's.
        target_link_libraries(fuzz_readers PRIVATE "$<LINK_LIBRARY:WHOLE_ARCHIVE,${LIBFUZZER}>")
    else()
        set_target_properties(fuzz_readers PROPERTIES EXCLUDE_FROM_ALL ON)
    endif()
endif()
