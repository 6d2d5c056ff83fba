set(out ${CMAKE_CURRENT_BINARY_DIR})
foreach(name job device explanation result service stored worker)
  list(APPEND protos ${CMAKE_CURRENT_SOURCE_DIR}/gpucmp/v1/${name}.proto)
  list(APPEND messages ${out}/gpucmp/v1/${name}.pb.cc ${out}/gpucmp/v1/${name}.pb.h)
endforeach()
set(stubs ${out}/gpucmp/v1/service.grpc.pb.cc ${out}/gpucmp/v1/service.grpc.pb.h)

add_custom_command(OUTPUT ${messages} DEPENDS ${protos}
  COMMAND ${PROTOC} -I ${CMAKE_CURRENT_SOURCE_DIR} --cpp_out=${out} ${protos})
add_custom_command(OUTPUT ${stubs} DEPENDS ${protos}
  COMMAND ${PROTOC} -I ${CMAKE_CURRENT_SOURCE_DIR} --grpc_out=${out}
    --plugin=protoc-gen-grpc=${GRPC_CPP_PLUGIN} gpucmp/v1/service.proto)

# By itself, since only the client's reports depend on it.
set(diff ${out}/gpucmp/v1/diff.pb.cc ${out}/gpucmp/v1/diff.pb.h)
add_custom_command(OUTPUT ${diff} DEPENDS ${protos} gpucmp/v1/diff.proto
  COMMAND ${PROTOC} -I ${CMAKE_CURRENT_SOURCE_DIR} --cpp_out=${out} gpucmp/v1/diff.proto)
list(APPEND messages ${diff})

add_custom_target(gpucmp_generated DEPENDS ${messages} ${stubs})

gpucmp_library(gpucmp_proto SOURCES ${messages} PUBLIC dep_protobuf)
target_include_directories(gpucmp_proto SYSTEM PUBLIC ${out})

# Apart from the messages, so that the worker does not link gRPC.
gpucmp_library(gpucmp_rpc SOURCES ${stubs} PUBLIC gpucmp_proto dep_grpc)
