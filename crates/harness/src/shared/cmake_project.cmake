# iron has CMake read this file after the project's own project() command.
include_guard(GLOBAL)

file(GENERATE OUTPUT "${IRON_PROGRAM_FILE}"
     CONTENT "$<$<TARGET_EXISTS:${IRON_TARGET}>:$<TARGET_FILE:${IRON_TARGET}>>")

if(IRON_LINK_RECORDER)
  add_compile_options("$<$<COMPILE_LANGUAGE:C,CXX>:-ffunction-sections;-falign-functions=64>")
  set(CMAKE_CXX_LINKER_LAUNCHER sh "${IRON_LINK_RECORDER}")
endif()

if(IRON_PRELUDE)
  add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:-include${IRON_PRELUDE}>")
endif()
