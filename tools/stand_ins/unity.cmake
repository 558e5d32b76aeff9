# ./run includes this in every package that it builds. The generated files are small and their headers are not, so
# compiling each library as one file is several times quicker. The files of the other libraries clash.
function(compile_as_one_file)
  foreach(suffix generator_py typesupport_c typesupport_cpp typesupport_fastrtps_c typesupport_fastrtps_cpp
      typesupport_introspection_c)
    set(library ${PROJECT_NAME}__rosidl_${suffix})
    if(TARGET ${library})
      set_target_properties(${library} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
    endif()
  endforeach()
endfunction()

cmake_language(DEFER CALL compile_as_one_file)
