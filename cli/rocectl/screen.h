#pragma once

#include <termios.h>

#include <string>

namespace roced {

// The terminal's alternate screen, with keys read one by one. It is put back on every way out.
class Screen {
 public:
  static bool available();

  Screen();
  Screen(const Screen&) = delete;
  Screen& operator=(const Screen&) = delete;
  ~Screen();

  static void show(const std::string& text);
  // By q, Ctrl-C or a signal.
  static bool asked_to_quit();

 private:
  termios original_{};
};

}  // namespace roced
