cmake_minimum_required(VERSION 3.25)
project(weir VERSION 0.1.0 DESCRIPTION "Runs YAML rules over JSON event streams" LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(WEIR_SANITIZE "" CACHE STRING "Sanitizers to build with, as -fsanitize takes them")
option(WEIR_TESTS "Build the tests and benchmarks" ${PROJECT_IS_TOP_LEVEL})

add_compile_options(-Wall -Wextra -Wshadow -Wno-missing-field-initializers)
if(WEIR_SANITIZE)
  add_compile_options(-fsanitize=${WEIR_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${WEIR_SANITIZE})
  add_compile_options($<$<CXX_COMPILER_ID:GNU>:-Wno-tsan>) # Asio and moodycamel use fences.
endif()

include(cmake/dependencies.cmake)
include(cmake/by_folder.cmake)
add_subdirectory(src)
if(WEIR_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(bench)
endif()
