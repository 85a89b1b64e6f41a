file(GLOB engine_sources CONFIGURE_DEPENDS core/*.cpp expr/*.cpp rules/*.cpp sigma/*.cpp compiler/*.cpp rete/*.cpp pipeline/*.cpp)
include(sigma/embed_mappings.cmake)
add_library(weir_engine STATIC ${engine_sources} ${shipped_mappings_source})
add_library(weir::engine ALIAS weir_engine)
target_compile_features(weir_engine PUBLIC cxx_std_23)
target_include_directories(weir_engine PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)

# What code that includes the private headers needs.
add_library(weir_internals INTERFACE)
target_include_directories(weir_internals INTERFACE ${CMAKE_CURRENT_SOURCE_DIR})
target_include_directories(weir_internals SYSTEM INTERFACE ${concurrentqueue_INCLUDE_DIR})
set(engine_libraries
  Threads::Threads absl::flat_hash_map absl::flat_hash_set absl::btree absl::strings absl::time
  fmt::fmt simdjson::simdjson yaml-cpp PkgConfig::cbor PkgConfig::re2 PkgConfig::utf8proc PkgConfig::xxhash)
target_link_libraries(weir_internals INTERFACE Boost::headers ${engine_libraries})
target_link_libraries(weir_engine PRIVATE $<BUILD_INTERFACE:weir_internals> ${engine_libraries})
compile_by_folder(weir_engine)

if(NOT WEIR_PROGRAM)
  return()
endif()

file(GLOB daemon_sources CONFIGURE_DEPENDS daemon/*.cpp kafka/*.cpp sources/*.cpp sinks/*.cpp metrics/*.cpp store/*.cpp io/*.cpp)
add_library(weir_daemon STATIC ${daemon_sources})
target_compile_definitions(weir_daemon PUBLIC WEIR_VERSION="${PROJECT_VERSION}" PRIVATE BOOST_ASIO_NO_DEPRECATED)
target_link_libraries(weir_daemon PUBLIC weir_engine weir_internals PRIVATE spdlog::spdlog PkgConfig::prometheus)
target_link_libraries(weir_daemon PRIVATE CURL::libcurl PkgConfig::rdkafka OpenSSL::SSL ZLIB::ZLIB zstd::libzstd_shared)

file(GLOB cli_sources CONFIGURE_DEPENDS cli/*.cpp)
add_executable(weir ${cli_sources})
set_target_properties(weir PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
# The sanitizers bring their own allocator. mimalloc goes first, so that it is the one found.
if(NOT WEIR_SANITIZE)
  target_link_libraries(weir PRIVATE mimalloc)
  target_compile_definitions(weir PRIVATE WEIR_HAS_MIMALLOC)
endif()
target_link_libraries(weir PRIVATE weir_daemon CLI11::CLI11)

foreach(target weir_daemon weir)
  compile_by_folder(${target})
endforeach()
# The engine's time goes to many small functions, which -O2 stops inlining in units as large as a folder.
# Pairing up loads would undo the word-by-word copy of a Value.
target_compile_options(weir_engine PRIVATE "$<$<AND:$<CONFIG:Release>,$<CXX_COMPILER_ID:GNU>>:-O3;--param=inline-unit-growth=100;-fno-tree-slp-vectorize>")
