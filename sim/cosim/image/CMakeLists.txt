crosstile_library(sim_image USES sim_prepare crosstile_headers)
target_link_libraries(sim_image PRIVATE "${ONNX_PROTO_LIBRARY}" protobuf::libprotobuf ZLIB::ZLIB)
target_compile_definitions(sim_image PRIVATE ONNX_ML=1 ONNX_NAMESPACE=onnx)
