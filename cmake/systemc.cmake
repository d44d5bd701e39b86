# crosstile_systemc: the one SystemC that everything links. A parent project that has the target
# SystemC::systemc brings its own, since two kernels in one program would each have a scheduler.
# So does -DSystemCLanguage_DIR=FOLDER, for a SystemC that was installed with CMake.
add_library(crosstile_systemc INTERFACE)
set_target_properties(crosstile_systemc PROPERTIES CROSSTILE_FOLDERS systemc)

if(NOT TARGET SystemC::systemc AND SystemCLanguage_DIR)
    find_package(SystemCLanguage CONFIG REQUIRED)
endif()
if(TARGET SystemC::systemc)
    target_link_libraries(crosstile_systemc INTERFACE SystemC::systemc)
    # SystemC checks that its users claim the standard that it was built under. Crosstile's own
    # files may be compiled under a later one, so they say which; the parent's files need not.
    set(kernel_standard "${SystemC_CXX_STANDARD}")
    if(NOT kernel_standard)
        set(kernel_standard "${CROSSTILE_PARENT_STANDARD}")
    endif()
    if(NOT kernel_standard)
        set(kernel_standard "${CMAKE_CXX_STANDARD_DEFAULT}")
    endif()
    set(date_11 201103L)
    set(date_14 201402L)
    set(date_17 201703L)
    if(DEFINED date_${kernel_standard})
        add_compile_definitions(SC_CPLUSPLUS=${date_${kernel_standard}})
    endif()
else()
    find_package(PkgConfig REQUIRED)
    pkg_check_modules(SystemC IMPORTED_TARGET systemc)
    if(NOT SystemC_FOUND)
        message(FATAL_ERROR "SystemC is missing. docs/install.md lists the packages that a build needs.")
    endif()
    # Debian builds SystemC as C++17, and the library checks that its users claim the same.
    target_link_libraries(crosstile_systemc INTERFACE PkgConfig::SystemC)
    target_compile_definitions(crosstile_systemc INTERFACE SC_CPLUSPLUS=201703L)
endif()
