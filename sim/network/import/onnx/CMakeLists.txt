crosstile_library(sim_onnx USES sim_ops)
target_link_libraries(sim_onnx PRIVATE "${ONNX_PROTO_LIBRARY}" protobuf::libprotobuf)
target_compile_definitions(sim_onnx PRIVATE ONNX_ML=1 ONNX_NAMESPACE=onnx)
