crosstile_library(models_analog USES models_base Threads::Threads)
# The one file that fuses multiplies and adds: every sum in it does, so no result depends on which
# of its kernels ran.
set_source_files_properties(product.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON
                            COMPILE_OPTIONS -ffp-contract=fast)
