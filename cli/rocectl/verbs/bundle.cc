#include "agent/config/document.h"
#include "agent/metrics/exposition.h"
#include "agent/store/incidents.h"
#include "cli/rocectl/audit.h"
#include "cli/rocectl/verb.h"
#include "host/linux/files.h"
#include "host/tools/tarball.h"
#include "tools/bundle/sysfs_copy.h"

namespace roced {
namespace {

class BundleVerb : public Verb {
 public:
  void declare(Arguments arguments) override {
    arguments.text("-o,--output", "FILE", output_, "The archive to write (default roced-bundle-TIME.tar.gz)");
  }

  // A ticket is most needed when things are broken, so each part that fails is noted and left out.
  int run(Session& session) override {
    session.tolerate_bad_config();
    const ConfigFile& file = session.config_file();
    LiveAgent& live = session.local_agent();
    const Snapshot snapshot = live.agent().snapshot();
    attempt("sysfs and raw counters", [&] {
      tree_ = session.with_time_limit(
          [&host = live.host(), ports = snapshot.ports] { return copy_ports(host, ports); });
    });
    attempt("the doctor's report",
            [&] { tree_.files["doctor.json"] = dump_json(audit_host(session, Depth::full), 2); });
    attempt("the status",
            [&] { tree_.files["status.json"] = dump_json(session.ask({{"verb", "status"}}), 2); });
    tree_.files["metrics.txt"] = render_metrics(snapshot);
    add_config(file);
    add_state(file.config.state_dir);
    if (!missing_.empty()) tree_.files["not-included.txt"] = join(missing_, "\n") + "\n";

    std::string root = "roced-bundle-" + format_time(snapshot.wall_time).substr(0, 19);
    std::erase(root, ':');
    if (output_.empty()) output_ = root + ".tar.gz";
    or_give_up(write_tarball(output_, root, tree_.files, tree_.symlinks));
    if (session.options().json) {
      print_json(
          {{"archive", printable(output_)}, {"files", tree_.files.size()}, {"not_included", missing_}});
    } else {
      for (const std::string& line : missing_) fmt::print("{}", wrapped("Not included: ", line));
      fmt::print("Wrote {} ({} files).\n", printable(output_), tree_.files.size());
    }
    return kFine;
  }

 private:
  void attempt(const std::string& part, const std::function<void()>& action) {
    try {
      action();
    } catch (const CannotRun& error) {
      missing_.push_back(printable(part + ": " + error.what()));
    }
  }

  void add(const std::string& name, Result<std::string> text) {
    if (text) tree_.files[name] = std::move(*text);
    if (!text && text.error().code != ENOENT) missing_.push_back(printable(text.error().message));
  }

  // Included files are numbered in the order in which they apply, since two may have one name.
  void add_config(const ConfigFile& file) {
    const auto add_without_keys = [this](const std::string& name, const std::string& path) {
      const auto text = read_whole_file(path, kLargestConfig);
      add(name, text ? Result(without_keys(*text)) : text);
    };
    add_without_keys("config.yaml", file.path);
    for (std::size_t index = 1; index < file.sources.size(); ++index)
      add_without_keys(fmt::format("included/{:03}-{}", index, last_component(file.sources[index])),
                       file.sources[index]);
  }

  // By name, so that a key which someone keeps in the state directory stays there.
  void add_state(const std::string& directory) {
    StateDirectory state(directory);
    add("state/state.json", state.read("state.json"));
    for (const std::string& name : state.list(".")) {
      if (glob_match("journal*.jsonl", name) || name == "cuts.json") add("state/" + name, state.read(name));
    }
    for (const std::string& name : state.list(kIncidentDirectory)) {
      const std::string path = fmt::format("{}/{}", kIncidentDirectory, name);
      if (name.ends_with(".json")) add("state/" + path, state.read(path));
    }
  }

  std::string output_;
  FileTree tree_;
  std::vector<std::string> missing_;
};

}  // namespace

std::unique_ptr<Verb> make_bundle_verb() { return std::make_unique<BundleVerb>(); }

}  // namespace roced
