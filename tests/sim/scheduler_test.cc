// The scheduler alone, with reads whose length the test chooses.
#include "agent/sampling/scheduler.h"

#include "tests/support/matchers.h"
#include "tests/support/virtual_time.h"

namespace roced::test {

// A port's settings, which wait for a read of its setting files that hangs for a minute.
class HungFiles : public testing::Test {
 protected:
  HungFiles() {
    SourceSpec files{.owner = "port", .kind = Source::setting_files, .interval = 1h, .stands_apart = true};
    files.prepare = [this](Occasion) {
      return read_job([this](HostReader&) { return Result(clock_.sleep_until(clock_.now() + 1min)); },
                      [](bool) {});
    };
    SourceSpec settings{.owner = "port", .kind = Source::settings, .lane = Lane::rtnl, .interval = 1s};
    settings.waits_for = Source::setting_files;
    settings.prepare = [this](Occasion) {
      return read_job([this](HostReader&) { return Result(++reads_of_settings_); }, [](int) {});
    };
    settings.on_trouble = [this](const std::optional<Error>&) { told_of_trouble_ = true; };
    settings_ = settings;
    scheduler_.set(std::move(settings));
    run_for(5s);
    scheduler_.set(std::move(files));
    run_for(500ms);
    reads_of_settings_ = 0;
  }
  void run_for(Duration time) {
    for (; time > 0s; time -= 100ms) {
      scheduler_.tick();
      clock_.run_for(100ms);
    }
  }

  VirtualClock clock_;
  sim::Host host_{clock_};
  VirtualRuntime runtime_{clock_};
  Config config_;
  Scheduler scheduler_{runtime_, host_, config_, [] {}};
  SourceSpec settings_;
  int reads_of_settings_ = 0;
  bool told_of_trouble_ = false;
};

TEST_F(HungFiles, NoSecondReaderJoinsTheFirstAndSettingsAreReadAgainLater) {
  run_for(55s);
  EXPECT_EQ(reads_of_settings_, 0);
  run_for(30min);
  EXPECT_GT(reads_of_settings_, 0);
  EXPECT_FALSE(scheduler_.statuses("port").at(0).stale);
}

TEST_F(HungFiles, TheSettingsThatWaitForThemAreInTroubleAndStale) {
  EXPECT_FALSE(told_of_trouble_);
  run_for(config_.read_timeout + 30s);
  EXPECT_TRUE(told_of_trouble_);
  EXPECT_TRUE(scheduler_.statuses("port").at(0).stale);
}

TEST_F(HungFiles, AStaleSourceThatIsSetAnewStaysStaleUntilItIsRead) {
  run_for(30s);
  scheduler_.remove("port", Source::settings);
  scheduler_.set(settings_);
  scheduler_.remove("port", Source::setting_files);
  EXPECT_TRUE(scheduler_.statuses("port").at(0).stale);
  run_for(200ms);
  EXPECT_FALSE(scheduler_.statuses("port").at(0).stale);
}

}  // namespace roced::test
