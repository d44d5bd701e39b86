include(CMakePackageConfigHelpers)

set(package_folder "${CMAKE_INSTALL_LIBDIR}/cmake/Crosstile")
set(data_folder share/crosstile)  # the program and the libraries look for it by this name

install(TARGETS simulate crosstile_models crosstile_sim crosstile_command crosstile_cosim
        EXPORT CrosstileTargets)
install(DIRECTORY include/crosstile TYPE INCLUDE)
install(DIRECTORY models DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}/crosstile"
        FILES_MATCHING PATTERN "*.h"
        # Internal: the built-in kinds, and what only the machine and the simulator use.
        REGEX "/(dacs|adcs|noise_managers|bound_managers|devices|optimizers|tiles|memories|networks)$" EXCLUDE
        REGEX "/(built_in|machine_design|bridged_memory)\\.h$" EXCLUDE)
install(DIRECTORY configs workloads examples DESTINATION "${data_folder}"
        PATTERN __pycache__ EXCLUDE)
install(DIRECTORY docs DESTINATION share/doc/crosstile)
install(FILES README.md CONTRIBUTING.md DESTINATION share/doc/crosstile)
install(FILES LICENSE DESTINATION share/doc/crosstile RENAME copyright)

install(EXPORT CrosstileTargets NAMESPACE Crosstile:: DESTINATION "${package_folder}")
write_basic_package_version_file(CrosstileConfigVersion.cmake COMPATIBILITY SameMinorVersion)
configure_package_config_file(cmake/CrosstileConfig.cmake.in CrosstileConfig.cmake
                              INSTALL_DESTINATION "${package_folder}" PATH_VARS data_folder)
install(FILES "${PROJECT_BINARY_DIR}/CrosstileConfig.cmake"
              "${PROJECT_BINARY_DIR}/CrosstileConfigVersion.cmake"
        DESTINATION "${package_folder}")

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_NAME crosstile)
set(CPACK_PACKAGE_CONTACT "The Crosstile project")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Simulator of analog in-memory-computing accelerators")
set(CPACK_PACKAGE_DESCRIPTION
    "The program simulate, the shipped configs and workloads, and libraries that put\n"
    "the chip into a SystemC platform or under a C or Python test bench.")
string(JOIN "" CPACK_PACKAGE_DESCRIPTION ${CPACK_PACKAGE_DESCRIPTION})
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "libsystemc-dev, pkg-config")
include(CPack)
