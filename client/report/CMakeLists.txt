gpucmp_library(gpucmp_report
  SOURCES answer.cc cases.cc causes.cc charts.cc console.cc csv.cc diff_summary.cc evidence.cc
    exit_status.cc fleet_summary.cc fleet_words.cc folded_hosts.cc folded_notes.cc gathered.cc
    gbench.cc heat_map.cc health_line.cc hint.cc html.cc inventory.cc junit.cc markdown.cc outline.cc queue.cc
    record.cc run_file.cc start_summary.cc suite_summary.cc summary.cc sweep_summary.cc
    table.cc
  PUBLIC gpucmp_fleet gpucmp_store
  PRIVATE Boost::headers dep_re2 nlohmann_json::nlohmann_json pugixml::pugixml)

set(page ${CMAKE_CURRENT_SOURCE_DIR}/page)
gpucmp_embed(gpucmp_report PageFiles ${page} ${page}/page.html ${page}/page.css ${page}/axes.js
  ${page}/charts.js ${page}/heat.js ${page}/page.js)

set(library ${CMAKE_CURRENT_BINARY_DIR}/chart.js)
configure_file(${GPUCMP_CHART_JS} ${library}/code COPYONLY)
configure_file(${GPUCMP_CHART_JS_LICENSE} ${library}/license COPYONLY)
gpucmp_embed(gpucmp_report ChartJsFiles ${library} ${library}/code ${library}/license)
install(FILES ${library}/license DESTINATION share/licenses RENAME libjs-chart.js)
