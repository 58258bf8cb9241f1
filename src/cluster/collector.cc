#include "cluster/collector.h"

#include <absl/algorithm/container.h>

#include <cstdio>
#include <future>

#include "host/log.h"
#include "host/status_macros.h"

namespace cpulens {
namespace {

// This many agents, spread over the fleet, must time out before a route to them is given up.
constexpr size_t kSampleOfAgents = 16;
constexpr int kMaxWorkers = 256;

// The first ones are spread over the fleet, since neighbours by name fail together.
std::vector<const AgentsByNode::value_type*> InSpreadOrder(const AgentsByNode& nodes) {
  std::vector<const AgentsByNode::value_type*> by_name;
  for (const auto& node : nodes) by_name.push_back(&node);
  std::vector<const AgentsByNode::value_type*> spread;
  const size_t stride = (nodes.size() + kSampleOfAgents - 1) / kSampleOfAgents;
  for (size_t first = 0; first < stride; ++first) {
    for (size_t i = first; i < by_name.size(); i += stride) spread.push_back(by_name[i]);
  }
  return spread;
}

// The first line that is neither a warning nor of kubectl's log, such as "E0105 10:00:00.0 ...".
std::string CauseInMessages(const ChildOutput& kubectl) {
  for (const string_view line : absl::StrSplit(kubectl.messages, '\n', absl::SkipEmpty())) {
    const bool is_log = absl::StrContains("EIW", line[0]) && ParseInteger(line.substr(1, 4));
    if (!is_log && !absl::StartsWith(line, "Warning:")) return Sanitize(line, 300);
  }
  return absl::StrCat("kubectl ended with status ", kubectl.status);
}

// The API server can also tell of a timeout of its own.
bool CostsTime(const absl::Status& status) {
  return absl::IsDeadlineExceeded(status) || absl::IsResourceExhausted(status) ||
         absl::StrContains(absl::AsciiStrToLower(status.message()), "timeout") ||
         absl::StrContains(status.message(), "deadline exceeded");
}

class Collector {
 public:
  Collector(ClusterApi& api, const FleetAgents& fleet, const CollectOptions& options, AnswerTaker take)
      : api_(api), fleet_(fleet), options_(options), take_(take), queue_(InSpreadOrder(fleet.nodes)) {}

  std::vector<RecordingIndex::Absence> Run() && {
    ShowProgress();
    std::vector<std::future<void>> others;
    try {
      while (others.size() + 1 < std::min<size_t>(std::min(options_.parallel, kMaxWorkers), queue_.size()))
        others.push_back(std::async(std::launch::async, [this] { Work(); }));
    } catch (const std::system_error&) {
      Log(absl::StrCat("no more threads can start, so only ", others.size() + 1, " nodes are asked at a time"));
    }
    Work();
    for (std::future<void>& other : others) other.get();
    std::ranges::sort(missing_, {}, &RecordingIndex::Absence::node);
    return std::move(missing_);
  }

 private:
  using Lock = std::unique_lock<std::mutex>;
  using Answer = absl::StatusOr<std::string>;

  struct Route {
    const char* name = nullptr;
    Answer (Collector::*ask)(const AgentPod&) const = nullptr;
    size_t answers = 0;
    size_t timeouts = 0;

    // A few answers prove little: a NetworkPolicy still lets the API server reach the agent on its own node.
    bool is_given_up() const { return timeouts >= kSampleOfAgents * (answers + 1); }
  };

  Answer AskByProxy(const AgentPod& agent) const {
    const std::string path = absl::StrCat(ApiPath("v1", fleet_.agent_namespace, "pods", agent.name),
                                          ":9977/proxy/facts", options_.since ? "?since=" + Since() : "");
    ApiResponse response = api_.Send({path, api_.timeout(), options_.max_bytes});
    if (response.code == 200) return std::move(response.body);
    return ExplainResponse(response);
  }

  // An exec does not inherit the agent's arguments, so its namespace filters are repeated.
  Answer AskByExec(const AgentPod& agent) const {
    std::vector<std::string> command = api_.kubectl();
    command.insert(command.end(), {"exec", "--namespace=" + fleet_.agent_namespace, agent.name, "--container=cpulens",
                                   "--", "/usr/bin/cpulens", "--record", "-"});
    if (options_.since) command.push_back("--since=" + Since());
    command.insert(command.end(), agent.filters.begin(), agent.filters.end());
    ASSIGN_OR_RETURN(auto kubectl, RunToEnd(std::move(command), api_.timeout(), options_.max_bytes));
    if (kubectl.status != 0) return absl::UnavailableError(CauseInMessages(kubectl));
    return std::move(kubectl.output);
  }

  std::string Since() const { return absl::FormatDuration(options_.since.value_or(absl::ZeroDuration())); }

  std::vector<Route*> RoutesTo(const AgentPod& agent) {
    constexpr size_t kRescuesForExecFirst = 3;
    std::vector<Route*> routes;
    if (!agent.behind_proxy) routes.push_back(&by_proxy_);
    if (!api_.kubectl().empty()) routes.push_back(&by_exec_);
    if (rescues_ >= kRescuesForExecFirst * (by_proxy_.answers + 1)) absl::c_reverse(routes);
    return routes;
  }

  // It lets go of the lock while it waits.
  absl::Status Try(Route& route, const std::string& node, const AgentPod& agent, Lock& lock) {
    if (route.is_given_up())
      return absl::CancelledError(absl::StrCat("not tried, after ", route.timeouts, " timeouts on other nodes"));
    lock.unlock();
    const Answer answer = (this->*route.ask)(agent);
    lock.lock();
    if (!answer.ok()) route.timeouts += CostsTime(answer.status()) ? 1 : 0;
    RETURN_IF_ERROR(answer.ok() ? take_(node, *answer) : answer.status());
    ++route.answers;
    return absl::OkStatus();
  }

  // Returns why there is no recording.
  std::optional<std::string> AskNode(const std::string& node, const std::vector<AgentPod>& agents, Lock& lock) {
    if (agents.empty()) return "no agent runs on it";
    if (agents[0].rank == 0)
      return absl::StrCat("its agent ", agents[0].name, " is ",
                          agents[0].phase.empty() ? "not running" : agents[0].phase);
    std::vector<std::string> causes;
    for (const AgentPod& agent : agents) {
      if (agent.rank == 0) break;
      if (agent.behind_proxy && api_.kubectl().empty())
        causes.push_back(agent.name + " is behind kube-rbac-proxy, and exec needs kubectl on the PATH");
      for (Route* route : RoutesTo(agent)) {
        const absl::Status status = Try(*route, node, agent, lock);
        if (status.ok()) {
          rescues_ += route == &by_exec_ && !causes.empty() ? 1 : 0;
          return std::nullopt;
        }
        causes.push_back(absl::StrCat(agent.name, " by ", route->name, ": ", status.message()));
        // Another route would only add to the server's load.
        if (absl::IsResourceExhausted(status)) return absl::StrJoin(causes, "; ");
      }
    }
    return absl::StrJoin(causes, "; ");
  }

  void Work() {
    Lock lock(mutex_);
    while (started_ < queue_.size()) {
      const auto& [node, agents] = *queue_[started_++];
      if (const auto cause = AskNode(node, agents, lock)) missing_.push_back({node, *cause});
      ++ended_;
      ShowProgress();
    }
  }

  // A terminal gets one line that changes. A log gets the start and the end, and for a large fleet each quarter.
  void ShowProgress() {
    if (!options_.shows_progress) return;
    const size_t total = queue_.size();
    const std::string line = absl::StrCat("asked ", ended_, " of ", total, " nodes: ", ended_ - missing_.size(),
                                          " answered, ", missing_.size(), " missing");
    const size_t steps = total < 100 ? 1 : 4;
    if (::isatty(STDERR_FILENO) != 0) {
      static_cast<void>(std::fputs(absl::StrCat("\rcpulens: ", line, ended_ == total ? "\n" : "").c_str(), stderr));
    } else if (ended_ == 0 || ended_ * steps / total != (ended_ - 1) * steps / total) {
      Log(line);
    }
  }

  ClusterApi& api_;
  const FleetAgents& fleet_;
  const CollectOptions& options_;
  const AnswerTaker take_;
  const std::vector<const AgentsByNode::value_type*> queue_;

  std::mutex mutex_;  // Guards the rest, and the calls of `take_`.
  Route by_proxy_{"the pod proxy", &Collector::AskByProxy};
  Route by_exec_{"exec", &Collector::AskByExec};
  size_t rescues_ = 0;  // Answers by exec where the proxy had failed.
  size_t started_ = 0;
  size_t ended_ = 0;
  std::vector<RecordingIndex::Absence> missing_;
};

}  // namespace

std::vector<RecordingIndex::Absence> Collect(ClusterApi& api, const FleetAgents& fleet, const CollectOptions& options,
                                             AnswerTaker take) {
  return Collector(api, fleet, options, take).Run();
}

}  // namespace cpulens
