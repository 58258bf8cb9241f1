#include "kube/cluster_index.h"

namespace cpulens {
namespace {

std::vector<string_view> KeysOf(const Pod& pod) {
  std::vector<string_view> keys = {pod.uid};
  for (const ContainerSpec& container : pod.containers) keys.emplace_back(container.id);
  std::erase(keys, "");
  return keys;
}

}  // namespace

void ClusterIndex::Reset(std::shared_ptr<Cluster> cluster) {
  cluster_ = std::move(cluster);
  usable_ = true;
  IndexAll();
}

void ClusterIndex::IndexAll() {
  places_.clear();
  for (auto place = cluster_->pods.begin(); place != cluster_->pods.end(); ++place) {
    for (const string_view key : KeysOf(*place)) places_.emplace(key, place);
  }
}

void ClusterIndex::Replace(const std::string& uid, std::optional<Pod> pod, std::set<std::string>& touched) {
  if (const auto found = places_.find(uid); found != places_.end()) {
    const Place old = found->second;
    for (const string_view key : KeysOf(*old)) {
      touched.emplace(key);
      if (const auto entry = places_.find(key); entry != places_.end() && entry->second == old) places_.erase(entry);
    }
    cluster_->pods.erase(old);
  }
  if (!pod) return;
  const auto place = cluster_->pods.insert(cluster_->pods.end(), *std::move(pod));
  for (const string_view key : KeysOf(*place)) {
    touched.emplace(key);
    places_.emplace(key, place);
  }
}

std::optional<std::set<std::string>> ClusterIndex::Apply(ClusterUpdate update) {
  if (update.listed) {
    update.listed->owners = std::move(cluster_->owners);
    update.listed->nodes = std::move(cluster_->nodes);
    *cluster_ = *std::move(update.listed);
    usable_ = cluster_->has_pods;
    IndexAll();
  }
  std::set<std::string> touched;
  for (auto& [uid, pod] : update.pods) Replace(uid, std::move(pod), touched);
  for (auto& [key, owner] : update.owners) {
    cluster_->owners.erase(key);
    if (owner) cluster_->owners.emplace(key, *std::move(owner));
  }
  for (const std::string& uid : update.pods_of_owners) {
    if (const Pod* pod = Find(uid)) {
      for (const string_view key : KeysOf(*pod)) touched.emplace(key);
    }
  }
  for (const auto& [name, node] : update.nodes) cluster_->nodes[name] = node;
  cluster_->left_out.Update(update.left_out);
  cluster_->read_at = update.read_at.value_or(cluster_->read_at);
  if (update.listed || !update.nodes.empty()) return std::nullopt;
  return touched;
}

const Pod* ClusterIndex::Find(string_view uid_or_id) const {
  const auto found = places_.find(uid_or_id);
  return found == places_.end() ? nullptr : &*found->second;
}

}  // namespace cpulens
