# For distributions with no prometheus-cpp, such as Ubuntu 22.04. Only its text serializer is compiled.
# Offline, give -DFETCHCONTENT_SOURCE_DIR_PROMETHEUS=a checkout.
include(FetchContent)
FetchContent_Declare(
  prometheus
  GIT_REPOSITORY https://github.com/jupp0r/prometheus-cpp.git
  GIT_TAG e5fada43131d251e9c4786b04263ce98b6767ba5 # v1.3.0
  GIT_SUBMODULES ""
  SOURCE_SUBDIR not-its-own-build)
FetchContent_MakeAvailable(prometheus)

include(GenerateExportHeader)
add_library(prometheus_core STATIC ${prometheus_SOURCE_DIR}/core/src/text_serializer.cc
                                   ${prometheus_SOURCE_DIR}/core/src/serializer.cc)
generate_export_header(prometheus_core BASE_NAME prometheus-cpp-core EXPORT_FILE_NAME
                       ${prometheus_BINARY_DIR}/include/prometheus/detail/core_export.h)
target_include_directories(prometheus_core SYSTEM PUBLIC ${prometheus_SOURCE_DIR}/core/include
                                                         ${prometheus_BINARY_DIR}/include)
