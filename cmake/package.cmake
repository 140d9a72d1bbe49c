# Installs the library for find_package(phasecast).

include(CMakePackageConfigHelpers)
include(GNUInstallDirs)
set(config_folder ${CMAKE_INSTALL_LIBDIR}/cmake/phasecast)

install(TARGETS phasecast EXPORT phasecastTargets)
install(DIRECTORY cpp/include/phasecast TYPE INCLUDE)
install(FILES LICENSE LICENSE.GPL TYPE DOC)
install(EXPORT phasecastTargets NAMESPACE phasecast:: DESTINATION ${config_folder})
write_basic_package_version_file(phasecastConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES cmake/phasecastConfig.cmake ${PROJECT_BINARY_DIR}/phasecastConfigVersion.cmake
        DESTINATION ${config_folder})
