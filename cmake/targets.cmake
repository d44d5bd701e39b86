# Adds every folder under `root` that has a CMakeLists.txt.
function(crosstile_add_folders root)
    file(GLOB_RECURSE lists CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/${root}/CMakeLists.txt")
    foreach(list_file IN LISTS lists)
        get_filename_component(folder "${list_file}" DIRECTORY)
        add_subdirectory("${folder}")
    endforeach()
endfunction()

# The headers that other projects include as <crosstile/...>.
add_library(crosstile_headers INTERFACE)
target_include_directories(crosstile_headers INTERFACE "${PROJECT_SOURCE_DIR}/include")
set_target_properties(crosstile_headers PROPERTIES CROSSTILE_FOLDERS crosstile)

# crosstile_library(NAME [FOLDERS folder...] [USES target...]): the sources of this folder and of
# those below it that are named, and what they may use.
function(crosstile_library name)
    cmake_parse_arguments(ARG "" "" "FOLDERS;USES" ${ARGN})
    file(GLOB sources CONFIGURE_DEPENDS *.cpp)
    foreach(folder IN LISTS ARG_FOLDERS)
        file(GLOB more CONFIGURE_DEPENDS "${folder}/*.cpp")
        list(APPEND sources ${more})
    endforeach()
    add_library(${name} STATIC ${sources})
    target_include_directories(${name} PUBLIC "${PROJECT_SOURCE_DIR}")
    target_link_libraries(${name} PUBLIC ${ARG_USES})
    file(RELATIVE_PATH own "${PROJECT_SOURCE_DIR}" "${CMAKE_CURRENT_SOURCE_DIR}")
    list(TRANSFORM ARG_FOLDERS PREPEND "${own}/")
    set_property(TARGET ${name} PROPERTY CROSSTILE_FOLDERS ${own} ${ARG_FOLDERS})
    set_property(TARGET ${name} PROPERTY CROSSTILE_USES ${ARG_USES})
    set_property(GLOBAL APPEND PROPERTY CROSSTILE_FOLDER_LIBRARIES ${name})
endfunction()

# crosstile_test(NAME [HAS_SLOW_TESTS] [USES target...]): this folder's sources as one Boost.Test
# program. The sanitizer build leaves out the tests with the label `slow`.
function(crosstile_test name)
    cmake_parse_arguments(ARG "HAS_SLOW_TESTS" "" "USES" ${ARGN})
    file(GLOB sources CONFIGURE_DEPENDS *.cpp)
    add_executable(${name} ${sources})
    target_link_libraries(${name} PRIVATE test_support ${ARG_USES})
    if(NOT CROSSTILE_SANITIZE)
        target_compile_options(${name} PRIVATE -O0)  # test bodies compile three times faster
    endif()
    set(selection "")
    if(CROSSTILE_SANITIZE AND ARG_HAS_SLOW_TESTS)
        set(selection --run_test=!@slow)
    endif()
    add_test(NAME ${name} COMMAND ${name} --report_level=short ${selection}
             WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}")
    set_tests_properties(${name} PROPERTIES ENVIRONMENT SYSTEMC_DISABLE_COPYRIGHT_MESSAGE=1)
endfunction()
