# Stands in for the versions of ament_cmake that install the generated package, with its empty
# __init__.py, as late as ament_package().
find_package(ament_cmake_core REQUIRED)
file(WRITE ${CMAKE_BINARY_DIR}/late/__init__.py "")
file(WRITE ${CMAKE_BINARY_DIR}/late/hook.cmake [[
ament_get_python_install_dir(late_dir)
install(FILES ${CMAKE_BINARY_DIR}/late/__init__.py DESTINATION ${late_dir}/rtbene_ros)
]])
ament_register_extension(ament_package late_init ${CMAKE_BINARY_DIR}/late/hook.cmake)
