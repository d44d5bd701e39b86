crosstile_library(sim_report USES sim_cost sim_trace nlohmann_json::nlohmann_json)
target_compile_definitions(sim_report PUBLIC CROSSTILE_VERSION="${PROJECT_VERSION}")

# The HTML report's page, style and scripts are compiled in.
function(read_assets variable)
    set(text "")
    foreach(name IN LISTS ARGN)
        file(READ "html/${name}" part)
        string(APPEND text "${part}")
        set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "html/${name}")
    endforeach()
    set(${variable} "${text}" PARENT_SCOPE)
endfunction()
read_assets(page page.html)
read_assets(style style.css)
read_assets(script common.js summary.js breakdown.js layers.js floor_plan.js pipeline.js
            power.js)
configure_file(html/assets.h.in html_assets.h @ONLY)
target_include_directories(sim_report PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")
