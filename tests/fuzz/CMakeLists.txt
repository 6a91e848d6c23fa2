# Each target is a libFuzzer program when HARICOT_FUZZ is on, and otherwise a test that replays
# its corpus.
function(haricot_add_fuzzer name)
  add_executable(fuzz-${name} ${name}.cpp)
  target_link_libraries(fuzz-${name} PRIVATE ${ARGN})
  if(HARICOT_FUZZ)
    target_link_options(fuzz-${name} PRIVATE -fsanitize=fuzzer)
  else()
    target_link_libraries(fuzz-${name} PRIVATE haricot-corpus-replay)
    add_test(NAME Corpus.${name} COMMAND fuzz-${name} ${CMAKE_CURRENT_SOURCE_DIR}/corpus/${name})
  endif()
endfunction()

add_library(haricot-corpus-replay STATIC corpus_replay.cpp)
haricot_add_fuzzer(request_reader haricot-protocol)
haricot_add_fuzzer(haricot_log haricot-test-disk)
haricot_add_fuzzer(beanstalkd_log haricot-test-disk)
