find_package(GTest REQUIRED)

# One program for each folder of tests/unit.
file(GLOB suites CONFIGURE_DEPENDS LIST_DIRECTORIES true RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/unit unit/*)
foreach(suite IN LISTS suites)
  file(GLOB sources CONFIGURE_DEPENDS unit/${suite}/*.cpp)
  add_executable(${suite}_test ${sources})
  target_link_libraries(${suite}_test PRIVATE weir_engine weir_internals GTest::gtest_main)
  target_compile_definitions(${suite}_test PRIVATE WEIR_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
  target_compile_options(${suite}_test PRIVATE -O0)
  compile_by_folder(${suite}_test)
  add_test(NAME ${suite} COMMAND ${suite}_test)
endforeach()

target_link_libraries(sinks_test PRIVATE weir_daemon PkgConfig::rdkafka)
target_link_libraries(sources_test PRIVATE weir_daemon)
# The brute-force evaluator does most of the work in a long comparison.
target_compile_options(oracle_test PRIVATE $<$<CONFIG:Release>:-O2>)

# The end-to-end tests load it into the daemon.
add_library(fault_layer MODULE faults/layer.cpp)

add_subdirectory(fuzz)
# Here only to be linted: the end-to-end tests build it as a project of its own.
add_library(embedding_objects OBJECT EXCLUDE_FROM_ALL embedding/main.cpp)
target_link_libraries(embedding_objects PRIVATE weir::engine)
