add_custom_command(OUTPUT step.h COMMAND cp "${CMAKE_CURRENT_SOURCE_DIR}/step.txt" step.h DEPENDS step.txt VERBATIM)

add_library(bump OBJECT step.h)
gears_target_sources(bump STATIC HEADERS bump.gear)
target_include_directories(bump PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")
add_compile_definitions(BUMP=bump)
target_compile_definitions(bump PRIVATE $<$<COMPILE_LANGUAGE:C>:NUMBER=int>)
