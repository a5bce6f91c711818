# find_package(Gears) gives:
#
#   Gears::gears, Gears::static   the shared and the static library, with their headers
#   Gears::mpi                    the library for several ranks, if it was built
#   gears_target_sources(TARGET [STATIC | MPI] [HEADERS] FILE.gear...)
#
# The function adds the files to the target, and links it with Gears. With HEADERS, its C and C++ files, and those of
# targets that link with it, can include FILE.gear.h to start those gears.
#
# CMake takes a .gear file for C, so it gets all that a C file would; launch.pl then turns the command into gears-cc's.

if(CMAKE_VERSION VERSION_LESS 3.20)
  set(Gears_FOUND FALSE)
  set(Gears_NOT_FOUND_MESSAGE "Gears needs CMake 3.20 or later")
  return()
endif()
cmake_policy(PUSH)
cmake_policy(VERSION 3.20)

if(CMAKE_CXX_COMPILER_LOADED AND NOT CMAKE_C_COMPILER_LOADED)
  enable_language(C)
endif()

get_filename_component(Gears_PREFIX "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)

function(_gears_import name kind file)
  add_library(Gears::${name} ${kind} IMPORTED)
  set_target_properties(Gears::${name} PROPERTIES
    IMPORTED_LOCATION "${Gears_PREFIX}/lib/${file}"
    INTERFACE_INCLUDE_DIRECTORIES "${Gears_PREFIX}/include"
    INTERFACE_LINK_LIBRARIES "${ARGN};-pthread;${CMAKE_DL_LIBS};m")
endfunction()

if(NOT TARGET Gears::gears)
  add_executable(Gears::cc IMPORTED)
  set_target_properties(Gears::cc PROPERTIES IMPORTED_LOCATION "${Gears_PREFIX}/bin/gears-cc")
  _gears_import(gears SHARED libgears.so)
  _gears_import(static STATIC libgears.a)
  if(EXISTS "${Gears_PREFIX}/lib/gears-mpi.flags")
    file(READ "${Gears_PREFIX}/lib/gears-mpi.flags" _gears_flags)
    string(REGEX MATCH "^([^\n]*)\n([^\n]*)" _gears_flags "${_gears_flags}")
    # As one option, or CMake would drop a second -isystem.
    set(_gears_compile "SHELL:${CMAKE_MATCH_1}")
    separate_arguments(_gears_link UNIX_COMMAND "${CMAKE_MATCH_2}")
    _gears_import(mpi STATIC libgears-mpi.a ${_gears_link})
    set_target_properties(Gears::mpi PROPERTIES
      INTERFACE_COMPILE_OPTIONS "${_gears_compile}"
      INTERFACE_LINK_OPTIONS "LINKER:--build-id;LINKER:-u,gears_rank_count")
  endif()
endif()

# A custom command cannot ask for the flags of one language, but a generated file can.
function(_gears_write_flags target file)
  set(lines "SHELL:${CMAKE_C_FLAGS}")
  foreach(configuration IN LISTS CMAKE_CONFIGURATION_TYPES CMAKE_BUILD_TYPE)
    string(TOUPPER "${configuration}" upper)
    string(REPLACE ">" "$<ANGLE-R>" flags "${CMAKE_C_FLAGS_${upper}}")
    string(APPEND lines "\n$<$<CONFIG:${configuration}>:SHELL:${flags}>")
  endforeach()
  set(folders "$<TARGET_PROPERTY:${target},INCLUDE_DIRECTORIES>")
  set(definitions "$<TARGET_PROPERTY:${target},COMPILE_DEFINITIONS>")
  file(GENERATE OUTPUT "${file}" CONTENT "${lines}
$<$<BOOL:${folders}>:-I$<JOIN:${folders},\n-I>>
$<$<BOOL:${definitions}>:-D$<JOIN:${definitions},\n-D>>
SHELL:$<TARGET_PROPERTY:${target},COMPILE_FLAGS>
$<JOIN:$<TARGET_PROPERTY:${target},COMPILE_OPTIONS>,\n>
" CONDITION "$<COMPILE_LANGUAGE:C>" TARGET ${target})
endfunction()

function(_gears_find_generated_headers target result)
  set(headers)
  get_property(sources TARGET ${target} PROPERTY SOURCES)
  list(FILTER sources INCLUDE REGEX "\\.(h|inc|def)$")
  foreach(source IN LISTS sources)
    get_source_file_property(is_generated "${source}" GENERATED)
    if(is_generated)
      get_source_file_property(path "${source}" LOCATION)
      list(APPEND headers "${path}")
    endif()
  endforeach()
  set(${result} "${headers}" PARENT_SCOPE)
endfunction()

function(_gears_add_headers target launcher sources)
  set(folder "${CMAKE_CURRENT_BINARY_DIR}/${target}.gears/for$<CONFIG>")
  _gears_write_flags(${target} "${folder}/flags")
  _gears_find_generated_headers(${target} generated)
  separate_arguments(compiler_words UNIX_COMMAND "${CMAKE_C_COMPILER_ARG1}")
  foreach(source IN LISTS sources)
    get_filename_component(name "${source}" NAME)
    set(header "${folder}/${name}.h")
    add_custom_command(OUTPUT "${header}"
      COMMAND ${launcher} "${CMAKE_C_COMPILER}" ${compiler_words} --gears-flags "${folder}/flags"
        -MD -MF "${header}.d" -o "${header}" --header "${source}"
      DEPENDS "${source}" "${folder}/flags" ${generated}
      DEPFILE "${header}.d"
      VERBATIM)
    target_sources(${target} PRIVATE "${header}")
  endforeach()
  target_include_directories(${target} PUBLIC "$<BUILD_INTERFACE:${folder}>")
endfunction()

# Runs at the end of the target's folder, when its flags and its own launcher are known.
function(_gears_finish target)
  get_property(options TARGET ${target} PROPERTY _GEARS_OPTIONS)
  get_property(own_launcher TARGET ${target} PROPERTY C_COMPILER_LAUNCHER)
  get_property(with_headers TARGET ${target} PROPERTY _GEARS_WITH_HEADERS)
  set(launcher "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/launch.pl" ${options} "${CMAKE_C_COMPILER}")
  set_property(TARGET ${target} PROPERTY C_COMPILER_LAUNCHER ${launcher} ${own_launcher})
  if(with_headers)
    _gears_add_headers(${target} "${launcher}" "${with_headers}")
  endif()
endfunction()

function(_gears_finish_later target)
  get_property(is_planned TARGET ${target} PROPERTY _GEARS_IS_PLANNED)
  if(NOT is_planned)
    set_property(TARGET ${target} PROPERTY _GEARS_IS_PLANNED TRUE)
    get_property(folder TARGET ${target} PROPERTY SOURCE_DIR)
    cmake_language(EVAL CODE "cmake_language(DEFER DIRECTORY [=[${folder}]=] CALL _gears_finish ${target})")
  endif()
endfunction()

function(gears_target_sources target)
  cmake_parse_arguments(PARSE_ARGV 1 with "STATIC;MPI;HEADERS" "" "")
  if(NOT CMAKE_C_COMPILER_LOADED)
    message(FATAL_ERROR "gears_target_sources needs the language C in project()")
  endif()
  set(library gears)
  if(with_MPI)
    if(NOT TARGET Gears::mpi)
      message(FATAL_ERROR "gears_target_sources: this installation of Gears was built without MPI")
    endif()
    set(library mpi)
    set_property(TARGET ${target} PROPERTY _GEARS_OPTIONS --mpi)
  elseif(with_STATIC)
    set(library static)
  endif()
  foreach(file IN LISTS with_UNPARSED_ARGUMENTS)
    get_filename_component(source "${file}" ABSOLUTE)
    target_sources(${target} PRIVATE "${source}")
    set_source_files_properties("${source}" TARGET_DIRECTORY ${target} PROPERTIES
      LANGUAGE C SKIP_UNITY_BUILD_INCLUSION ON SKIP_PRECOMPILE_HEADERS ON SKIP_LINTING ON)
    if(with_HEADERS)
      set_property(TARGET ${target} APPEND PROPERTY _GEARS_WITH_HEADERS "${source}")
    endif()
  endforeach()
  # Not target_link_libraries, whose two signatures cannot be mixed.
  set_property(TARGET ${target} APPEND PROPERTY LINK_LIBRARIES Gears::${library})
  set_property(TARGET ${target} APPEND PROPERTY INTERFACE_LINK_LIBRARIES Gears::${library})
  _gears_finish_later(${target})
endfunction()

cmake_policy(POP)
