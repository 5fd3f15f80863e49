#include "host/tools/tarball.h"

#include <archive.h>
#include <archive_entry.h>
#include <fcntl.h>

#include <ctime>
#include <memory>

#include "host/linux/descriptor.h"

namespace roced {
namespace {

bool add_archive_entry(archive* output, const std::string& name, const std::string& content,
                       bool is_symlink) {
  const std::unique_ptr<archive_entry, decltype(&archive_entry_free)> entry(archive_entry_new(),
                                                                            archive_entry_free);
  archive_entry_set_pathname(entry.get(), name.c_str());
  archive_entry_set_mode(entry.get(), (is_symlink ? AE_IFLNK : AE_IFREG) | 0644);
  archive_entry_set_mtime(entry.get(), std::time(nullptr), 0);
  archive_entry_set_size(entry.get(), is_symlink ? 0 : static_cast<la_int64_t>(content.size()));
  if (is_symlink) archive_entry_set_symlink(entry.get(), content.c_str());
  return archive_write_header(output, entry.get()) >= ARCHIVE_WARN &&
         (is_symlink || archive_write_data(output, content.data(), content.size()) >= 0);
}

}  // namespace

Status write_tarball(const std::string& path, const std::string& root,
                     const std::map<std::string, std::string>& files,
                     const std::map<std::string, std::string>& symlinks) {
  const Descriptor file(::open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
  if (!file) return system_error(errno, path);
  const std::unique_ptr<archive, decltype(&archive_write_free)> output(archive_write_new(),
                                                                       archive_write_free);
  bool written = archive_write_add_filter_gzip(output.get()) == ARCHIVE_OK &&
                 archive_write_set_format_pax_restricted(output.get()) == ARCHIVE_OK &&
                 archive_write_open_fd(output.get(), file.get()) == ARCHIVE_OK;
  const std::string prefix = root + "/";
  for (const auto& [name, content] : files)
    written = written && add_archive_entry(output.get(), prefix + name, content, false);
  for (const auto& [name, target] : symlinks)
    written = written && add_archive_entry(output.get(), prefix + name, target, true);
  if (written && archive_write_close(output.get()) == ARCHIVE_OK) return {};
  ::unlink(path.c_str());
  return system_error(archive_errno(output.get()), path);
}

}  // namespace roced
