# The libraries that other projects link. Each joins the objects of many folders, so that its users
# need no more than SystemC's headers, and it can find the shipped files from its own place.

function(crosstile_shared_library name)
    cmake_parse_arguments(ARG "" "FOLDERS" "USES" ${ARGN})
    get_property(parts GLOBAL PROPERTY CROSSTILE_FOLDER_LIBRARIES)
    set(ours ${parts} crosstile_headers crosstile_systemc)
    list(FILTER parts INCLUDE REGEX "${ARG_FOLDERS}")
    add_library(crosstile_${name} SHARED)
    add_library(Crosstile::${name} ALIAS crosstile_${name})
    foreach(part IN LISTS parts)
        target_sources(crosstile_${name} PRIVATE $<TARGET_OBJECTS:${part}>)
        get_target_property(others ${part} LINK_LIBRARIES)
        if(others)
            list(REMOVE_ITEM others ${ours})
            target_link_libraries(crosstile_${name} PRIVATE ${others})
        endif()
    endforeach()
    target_link_libraries(crosstile_${name} ${ARG_USES})
    target_include_directories(crosstile_${name} INTERFACE
                               $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                               $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
    set_target_properties(crosstile_${name} PROPERTIES
                          EXPORT_NAME ${name} LINKER_LANGUAGE CXX INSTALL_RPATH "$ORIGIN"
                          LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib")
    if(NOT SKBUILD)  # a wheel holds no links
        set_target_properties(crosstile_${name} PROPERTIES
                              SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
    endif()
endfunction()

# An installed package finds SystemC anew, in CrosstileConfig.cmake.
crosstile_shared_library(models FOLDERS "^models_" USES PUBLIC
                         $<BUILD_INTERFACE:crosstile_systemc>)
target_compile_features(crosstile_models INTERFACE cxx_std_17)
target_include_directories(crosstile_models INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>
                           $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}/crosstile>)
crosstile_shared_library(sim FOLDERS "^sim_" USES PUBLIC crosstile_models)
# The command and the C interface each run a kernel of their own, so they stay out of those two.
crosstile_shared_library(command FOLDERS "^command$" USES PUBLIC crosstile_sim)
crosstile_shared_library(cosim FOLDERS "^c_interface$" USES PRIVATE crosstile_sim)
