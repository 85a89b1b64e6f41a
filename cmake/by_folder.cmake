# Compiles a target's sources a folder at a time. Most of the time for one file goes to library headers, so
# this is several times faster, and it lets the compiler inline across a folder. The price is that file-local
# names must be unique in their folder.
function(compile_by_folder target)
  get_target_property(sources ${target} SOURCES)
  foreach(source IN LISTS sources)
    # Large families of files, named by their prefix, go apart from the rest of their folder.
    string(REGEX MATCH "([a-z]+)/(alpha|check|replay)?[^/]*$" ignored "${source}")
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP "${CMAKE_MATCH_1}${CMAKE_MATCH_2}")
  endforeach()
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
endfunction()
