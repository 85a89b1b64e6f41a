file(GLOB generators CONFIGURE_DEPENDS generate/*.cpp)
add_executable(bench_generate ${generators})
target_link_libraries(bench_generate PRIVATE fmt::fmt)
target_compile_definitions(bench_generate PRIVATE WEIR_BENCH_TABLES="${CMAKE_CURRENT_SOURCE_DIR}/generate")
compile_by_folder(bench_generate)

add_executable(bench_parse floor/parse.cpp)
target_link_libraries(bench_parse PRIVATE simdjson::simdjson)

add_executable(bench_receive floor/receive.cpp)

add_executable(bench_kafka kafka/main.cpp)
# The floor gets the allocator that weir has.
if(NOT WEIR_SANITIZE)
  target_link_libraries(bench_kafka PRIVATE mimalloc)
endif()
target_link_libraries(bench_kafka PRIVATE weir_daemon PkgConfig::rdkafka)

add_custom_target(bench_tools DEPENDS bench_kafka bench_generate bench_parse bench_receive)
