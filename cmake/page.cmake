# Joins the node's page into one string, in page_text.h.
set(page_folder ${PROJECT_SOURCE_DIR}/agent/serve/page)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${page_folder}/page.html ${page_folder}/page.css
                                                               ${page_folder}/page.js)
file(READ ${page_folder}/page.html page)
file(READ ${page_folder}/page.css style)
file(READ ${page_folder}/page.js script)
string(CONFIGURE "${page}" page @ONLY)
file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/generated/page_text.h
     CONTENT "#pragma once\ninline constexpr auto kPageText = R\"page(@page@)page\";\n" @ONLY)
