find_file(HARICOT_CHART_JS chart.min.js PATHS /usr/share/javascript/chart.js REQUIRED
  DOC "Chart.js 3 as one script, from Debian's libjs-chart.js")

file(GLOB dashboard CONFIGURE_DEPENDS
  dashboard/*.css dashboard/*.html dashboard/*.js dashboard/*.svg)
list(APPEND dashboard ${HARICOT_CHART_JS})
add_custom_command(OUTPUT assets.cpp
  COMMAND ${CMAKE_COMMAND} "-DFILES=${dashboard}" -DOUTPUT=assets.cpp
          -P ${CMAKE_CURRENT_SOURCE_DIR}/embed.cmake
  DEPENDS ${dashboard} embed.cmake
  VERBATIM)

# All of HTTP that owns no socket. Beast is in wire/.
add_library(haricot-http STATIC
  api.cpp backup_api.cpp cluster_api.cpp envelope.cpp exchange.cpp forwarded_request.cpp guard.cpp
  job_api.cpp json.cpp json_jobs.cpp json_sequence.cpp json_values.cpp metrics.cpp parameters.cpp
  routes.cpp search_api.cpp sequence_api.cpp settings_api.cpp settings_script.cpp tube_search.cpp
  assets.cpp)
# It does not exist yet when clang-tidy reads the others.
set_source_files_properties(assets.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
target_link_libraries(haricot-http
  PUBLIC haricot-config haricot-engine PRIVATE haricot-codec Boost::json)

add_subdirectory(wire)
