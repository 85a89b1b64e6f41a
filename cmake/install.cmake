include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/weir)
set_target_properties(weir_engine PROPERTIES EXPORT_NAME engine)
install(TARGETS weir_engine EXPORT weir-targets COMPONENT library INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY include/weir TYPE INCLUDE COMPONENT library)
install(EXPORT weir-targets NAMESPACE weir:: DESTINATION ${package_folder} COMPONENT library)
write_basic_package_version_file(weir-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES cmake/weir-config.cmake ${PROJECT_BINARY_DIR}/weir-config-version.cmake
        DESTINATION ${package_folder} COMPONENT library)

if(WEIR_PROGRAM)
  install(TARGETS weir COMPONENT program)
  include(cmake/runtime.cmake)
  install(FILES deploy/weir.service DESTINATION lib/systemd/system COMPONENT program)
  # Laid out as in the repository, so that links hold. Not under doc/, which minimal systems leave out.
  set(shared_folder ${CMAKE_INSTALL_DATADIR}/weir)
  install(FILES README.md CHANGELOG.md DESTINATION ${shared_folder} COMPONENT program)
  install(DIRECTORY config deploy docs DESTINATION ${shared_folder} COMPONENT program
          PATTERN __pycache__ EXCLUDE PATTERN weir-state EXCLUDE PATTERN .env EXCLUDE)
endif()
