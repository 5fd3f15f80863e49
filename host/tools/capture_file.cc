#include "host/tools/capture_file.h"

#include <pcap/pcap.h>

#include <array>
#include <optional>

namespace roced {

Result<CaptureFile> CaptureFile::open(const std::string& path) {
  std::array<char, PCAP_ERRBUF_SIZE> error{};
  Handle handle(
      pcap_open_offline_with_tstamp_precision(path.c_str(), PCAP_TSTAMP_PRECISION_NANO, error.data()),
      pcap_close);
  if (handle) return CaptureFile(std::move(handle));
  const std::string message = error.data();
  return Error{EINVAL, message.starts_with(path) ? message : path + ": " + message};
}

std::string CaptureFile::link_type() const {
  const char* name = pcap_datalink_val_to_name(pcap_datalink(handle_.get()));
  return name == nullptr ? std::to_string(pcap_datalink(handle_.get())) : name;
}

Status CaptureFile::for_each(const std::function<void(double, std::span<const std::uint8_t>)>& visit) {
  std::optional<timeval> first;
  pcap_pkthdr* header = nullptr;
  const u_char* bytes = nullptr;
  for (;;) {
    const int status = pcap_next_ex(handle_.get(), &header, &bytes);
    if (status == PCAP_ERROR_BREAK) return {};
    if (status != 1) return Error{EIO, pcap_geterr(handle_.get())};
    if (!first) first = header->ts;
    const double seconds = static_cast<double>(header->ts.tv_sec) - static_cast<double>(first->tv_sec);
    visit(seconds + static_cast<double>(header->ts.tv_usec - first->tv_usec) / 1e9, {bytes, header->caplen});
  }
}

}  // namespace roced
