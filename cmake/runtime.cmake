# Installs the compiler's C++ runtime in a private folder, since Debian 12's is too old for the program.
set(runtime_folder ${CMAKE_INSTALL_LIBDIR}/weir)
foreach(name libstdc++.so.6 libgcc_s.so.1)
  execute_process(COMMAND ${CMAKE_CXX_COMPILER} -print-file-name=${name} OUTPUT_VARIABLE library
                  OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
  file(REAL_PATH "${library}" library)
  install(FILES "${library}" RENAME ${name} DESTINATION ${runtime_folder} COMPONENT program)
  install(CODE "
    if(CMAKE_INSTALL_DO_STRIP)
      execute_process(COMMAND \"${CMAKE_STRIP}\" --strip-unneeded
                      \"\$ENV{DESTDIR}\${CMAKE_INSTALL_PREFIX}/${runtime_folder}/${name}\" COMMAND_ERROR_IS_FATAL ANY)
    endif()" COMPONENT program)
endforeach()
configure_file(${CMAKE_CURRENT_LIST_DIR}/runtime_notice.txt runtime/NOTICE)
install(FILES ${PROJECT_BINARY_DIR}/runtime/NOTICE DESTINATION ${runtime_folder} COMPONENT program)

# CMake's own way to change a run path pads it with empty entries, with which the program in the build folder
# would load libraries from the working directory. Setting it whole also drops what the compiler has added.
cmake_path(RELATIVE_PATH CMAKE_INSTALL_FULL_LIBDIR BASE_DIRECTORY ${CMAKE_INSTALL_FULL_BINDIR} OUTPUT_VARIABLE to_libraries)
set(run_path "$ORIGIN/${to_libraries}/weir")
set_target_properties(weir PROPERTIES INSTALL_RPATH ${run_path} BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH_USE_LINK_PATH ON)
install(CODE "file(RPATH_SET FILE \"\$ENV{DESTDIR}\${CMAKE_INSTALL_PREFIX}/${CMAKE_INSTALL_BINDIR}/weir\"
                   NEW_RPATH [[${run_path}]])" COMPONENT program)
