crosstile_library(models_analog FOLDERS dacs adcs noise_managers bound_managers devices optimizers
                  USES models_base Threads::Threads)
# The one file that fuses multiplies and adds: every sum in it does, so no result depends on which
# of its kernels ran.
set_source_files_properties(product.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON
                            COMPILE_OPTIONS -ffp-contract=fast)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
    set_source_files_properties(pulse_kernels_avx2.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON
                                COMPILE_OPTIONS -mavx2)
    set_source_files_properties(pulse_kernels_avx512.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON
                                COMPILE_OPTIONS -mavx512f)
endif()
