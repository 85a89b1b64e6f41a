# A project of its own that uses the engine. tests/e2e/test_shipping.py builds it both ways.
cmake_minimum_required(VERSION 4.4)
project(embedding LANGUAGES CXX)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)

if(WEIR_URL)
  include(FetchContent)
  FetchContent_Declare(weir GIT_REPOSITORY ${WEIR_URL} GIT_TAG main)
  FetchContent_MakeAvailable(weir)
else()
  find_package(weir 0.1 REQUIRED)
endif()

add_executable(embedding main.cpp)
target_link_libraries(embedding PRIVATE weir::engine)
