# Compiles mappings/*.yaml in, so that the program needs no data files. Sets shipped_mappings_source.
file(GLOB mapping_files CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/mappings/*.yaml)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${mapping_files})
set(mapping_entries "")
foreach(file IN LISTS mapping_files)
  cmake_path(GET file STEM name)
  file(READ ${file} text)
  string(APPEND mapping_entries "      {\"${name}\", R\"yaml(${text})yaml\"},\n")
endforeach()

set(shipped_mappings_source ${CMAKE_CURRENT_BINARY_DIR}/sigma/shipped_mappings.cpp)
file(CONFIGURE OUTPUT ${shipped_mappings_source} @ONLY CONTENT [[
#include "sigma/mapping.h"

const std::map<std::string_view, std::string_view>& weir::shipped_sigma_mappings() {
  static const std::map<std::string_view, std::string_view> mappings{
@mapping_entries@  };
  return mappings;
}
]])
