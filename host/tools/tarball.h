#pragma once

#include <map>
#include <string>

#include "roced/result.h"

namespace roced {

// Writes a .tar.gz that only its owner can read, with everything under the folder `root`. It never replaces
// a file, and leaves none behind when it fails.
Status write_tarball(const std::string& path, const std::string& root,
                     const std::map<std::string, std::string>& files,
                     const std::map<std::string, std::string>& symlinks);

}  // namespace roced
