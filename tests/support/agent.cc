#include "support/agent.h"

#include <absl/strings/str_cat.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#include <csignal>
#include <filesystem>
#include <fstream>

namespace cpulens::test {
namespace {

std::vector<std::string> CommandFor(const Node& node, Flags flags) {
  flags.merge(node.flags());
  flags.emplace("--read-timeout", "60s");
  std::vector<std::string> command = {CpulensPath()};
  for (const auto& [flag, value] : flags) command.push_back(value.empty() ? flag : absl::StrCat(flag, "=", value));
  return command;
}

}  // namespace

Finished CallOn(const Node& node, const Flags& flags) {
  return Run(CommandFor(node, flags), {{}, [&] { node.Enter(); }});
}

int AwaitPort(Child& server, const std::string& marker) {
  std::string log;
  const auto announced = [&] {
    log = server.err();
    return log.find('\n', log.find(marker)) != std::string::npos;
  };
  Eventually([&] { return announced() || server.Wait({}) >= 0; });
  if (!announced()) throw std::runtime_error("the server did not start:\n" + log);
  return std::stoi(log.substr(log.find(marker) + marker.size()));
}

Agent::Agent(const Node& node, Flags flags, std::vector<std::string> launcher) {
  flags.insert({{"--web.listen-address", "127.0.0.1:0"}, {"--interval", "1h"}});
  for (std::string& word : CommandFor(node, flags)) launcher.push_back(std::move(word));
  process_ = std::make_unique<Child>(launcher, Launching{{}, [&] { node.Enter(); }});
  port_ = AwaitPort(*process_, "serving http://127.0.0.1:");
  pid_ = launcher[0] == "unshare" ? ChildrenOf(process_->pid()).at(0) : process_->pid();
  EXPECT_TRUE(Eventually([&] { return Get("/readyz").status == 200; })) << log();
}

Agent::~Agent() {
  if (stopped_) return;
  EXPECT_EQ(Stop(SIGTERM), 0) << log();
}

void Agent::AwaitWatchOn(const LiveCgroup& cgroup) const {
  struct stat info {};
  ASSERT_EQ(::stat(cgroup.directory().c_str(), &info), 0);
  const std::string watch = absl::StrCat(" ino:", absl::Hex(info.st_ino),
                                         " sdev:", absl::Hex(major(info.st_dev) << 20 | minor(info.st_dev)), " ");
  EXPECT_TRUE(Eventually([&] {
    for (const auto& descriptor : std::filesystem::directory_iterator(absl::StrCat("/proc/", pid_, "/fdinfo"))) {
      std::ifstream file(descriptor.path());
      for (std::string line; std::getline(file, line);) {
        if (line.find(watch) != std::string::npos) return true;
      }
    }
    return false;
  })) << cgroup.path();
}

// Events come in order, and it adds a batch's watches before it reads the batch's cgroups. So the first marker's watch
// shows that it has heard all earlier writes, and the second's that it has read them.
void Agent::AwaitReadingOf(const LiveCgroup& container) const {
  const std::filesystem::path pod = std::filesystem::path(container.path()).parent_path();
  for (const char digit : {'a', 'b'}) AwaitWatchOn(LiveCgroup(pod / std::string(64, digit)));
}

void Agent::Pause() const {
  ::kill(pid_, SIGSTOP);
  if (!Eventually([&] { return StatusField(pid_, "State").starts_with('T'); })) throw std::runtime_error("not stopped");
}

void Agent::Resume() const { ::kill(pid_, SIGCONT); }

int Agent::Stop(int signal) {
  stopped_ = true;
  ::kill(pid_, signal);
  Resume();
  return process_->Wait();
}

Metrics Agent::Scrape() const {
  Reply reply = Get("/metrics");
  if (reply.status != 200) throw std::runtime_error(absl::StrCat("/metrics gave ", reply.status, ":\n", log()));
  return Metrics(std::move(reply.body));
}

testing::AssertionResult Agent::Until(const std::function<bool(const Metrics&)>& holds) const {
  Metrics last("");
  if (Eventually([&] { return holds(last = Scrape()); })) return testing::AssertionSuccess();
  auto failure = testing::AssertionFailure() << "\n";
  for (const Sample& sample : last.Find(""))
    failure << sample.name << testing::PrintToString(sample.labels) << " " << sample.value << "\n";
  return failure << log();
}

testing::AssertionResult Agent::Shows(const std::string& name, const Labels& labels, double value) const {
  return Until([&](const Metrics& metrics) { return metrics.Value(name, labels) == value; });
}

testing::AssertionResult Agent::Lacks(const std::string& name, const Labels& labels) const {
  return Until([&](const Metrics& metrics) { return metrics.Find(name, labels).empty(); });
}

}  // namespace cpulens::test
