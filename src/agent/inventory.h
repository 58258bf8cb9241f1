#pragma once

#include <functional>
#include <map>
#include <set>
#include <string>
#include <unordered_map>

#include "agent/load_format.h"
#include "agent/look_agenda.h"
#include "agent/naming.h"
#include "agent/node.h"
#include "agent/state_format.h"
#include "agent/watched_container.h"
#include "host/clock.h"
#include "kube/log_links.h"
#include "model/recording.h"

namespace cpulens {

// All containers of a node: feeds each with what the readers find, and makes snapshots of them. For one thread.
class Inventory {
 public:
  struct Options {
    std::string node_name;  // Empty to go by the API's objects, or else the hostname.
    absl::Duration interval = absl::Seconds(10);
    bool lists_every_unit = false;  // As in NodeContext.
  };

  // `node`, `readers` and `clock` must outlive it.
  Inventory(Options options, Node& node, Readers& readers, const Clock& clock, StoredContainers restored);

  // These read cgroups and links, and note which containers want a probe.
  void Rescan();
  void HandleEvents();
  void LookAtYoung();

  // Submits the wanted probes of those containers for which `only` holds, and takes in the answers that have come.
  using Filter = std::function<bool(const WatchedContainer&)>;
  void ReadProcesses(const Filter& only = nullptr);

  // Ends each container's window of load with the last rescan. `earlier` has another agent's samples.
  void SampleLoad(const StoredLoad& earlier = {}, const Filter& only = nullptr);
  StoredLoad LoadSamples() const;

  // Frees most of what is kept of the pause containers. Each rescan does that too.
  void PutPausesAside();

  void SetCluster(std::shared_ptr<const Cluster> cluster);
  void Merge(const StoredContainers& stored);

  bool probing() const { return probes_out_ > 0; }
  bool ready() const { return health_.ready; }  // The containers of the first rescan have been probed.
  absl::Duration until_next_look() const;

  // Each is true once after a change that concerns the snapshot, the state file, or the API's objects.
  bool TakeSnapshotStale() { return std::exchange(snapshot_stale_, false); }
  bool TakeStateStale() { return std::exchange(state_stale_, false); }
  bool TakePodsStale() { return std::exchange(pods_stale_, false); }

  const AgentHealth& Health();
  Snapshot MakeSnapshot();
  Recording Record(const Filter& only = nullptr);  // The facts that a snapshot is made from.
  std::vector<string_view> StoredState();

  const std::map<std::string, WatchedContainer>& containers() const { return containers_; }
  const std::string& node_name() const { return node_name_; }

 private:
  enum class Source { kRescan, kEvent };

  struct AsidePause {
    std::string path;
    std::string pod_uid;
    int pid = 0;
  };

  static void SetMember(std::set<uint64_t>& keys, uint64_t key, bool member);

  // The agent's own time. It is the wall clock's until that is set.
  absl::Time Now() const { return booted_ + clock_.Steady(); }
  void FollowWallClock();

  // Says whether no event is waiting.
  bool Listen();

  void Visit(WatchedContainer& container, Source source);
  void Admit(const std::string& path, Source source);
  void Refresh(WatchedContainer& container, Source source);
  void ReadLoad(WatchedContainer& container);
  void NoteResize(WatchedContainer& container);
  void Remove(const std::string& path);
  void Drop(const std::string& path);
  bool ForgetAside(const std::string& path);  // Says whether it was.
  void TakeBack(const AsidePause& pause);
  void TakeBackLinked(const std::string& id_prefix);
  void TakeBackListed(const Cluster& cluster);
  void TakeBackAncestors(const std::vector<int>& pids);
  std::vector<uint64_t> SiblingsOf(const std::string& path) const;
  bool IsOnlyWorkload(const Evidence& evidence) const;
  void Name(WatchedContainer& container);
  void NameSiblingsOfPause(const WatchedContainer& pause);
  void LinksChanged();
  void FindStarter(const WatchedContainer& container);
  bool NameByStarter(WatchedContainer& container);  // Says whether it has one.
  void FollowStarters();
  void Settle(WatchedContainer& container);
  bool WatchLinks();  // Says whether the watch is new.
  void CheckPidsVisible();
  void ReportDenial(const WatchedContainer& container);
  void MarkOpaquePods();
  std::vector<WatchedContainer*> Listed();  // In the order of their names, one for each name.
  NodeAccount Account();

  const Options options_;
  Node& node_;
  Readers& readers_;
  const Clock& clock_;
  const absl::Time booted_;
  absl::Time heard_until_ = absl::InfinitePast();  // Every event before this has been followed.
  NodeContext context_;
  StoredContainers restored_;
  LogLinks links_;
  std::optional<int> links_watch_;
  PodIndex pods_;
  std::string node_name_;
  int cores_read_at_ = 0;  // The number of online CPUs then.
  int unswept_ = 0;        // Rescans since the last that walked the tree.

  std::map<std::string, WatchedContainer> containers_;  // By cgroup path.
  std::unordered_map<uint64_t, WatchedContainer*> by_key_;
  std::map<uint64_t, bool> wanting_;  // Keys that want a probe, and whether urgently.
  LookAgenda looks_;
  std::set<uint64_t> unprobed_;  // Of the first rescan.
  std::set<uint64_t> unnamed_;   // Without those that look like pause containers.
  std::set<uint64_t> paused_;
  std::map<std::string, AsidePause> aside_;               // By id. They are not among `containers_`.
  std::map<uint64_t, std::optional<uint64_t>> starters_;  // Of the strays whose ancestors are known.
  uint64_t last_key_ = 0;
  size_t probes_out_ = 0;

  AgentHealth health_;
  std::set<std::string> said_;  // The subjects of warnings, each of which is logged once.
  bool snapshot_stale_ = false;
  bool state_stale_ = false;
  bool pods_stale_ = false;
};

}  // namespace cpulens
