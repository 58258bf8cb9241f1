// What the kubelet and runc make of a container's numbers. Every scenario goes through it.
#pragma once

#include <optional>

#include "host/cpu_list.h"
#include "kube/derived_values.h"
#include "model/limits.h"
#include "model/quantity.h"

namespace cpulens {

// The limit that gives this quota.
Millicpus LimitBehind(const Quota& quota);

// A container's cgroup before anything is written to it, below those of its pod, its QoS class and kubepods.
Limits NewContainerCgroup(CgroupVersion cgroup, int online_cpus, const CpuList& cpuset);

// What is written to a container's cgroup. Nothing means that the value stays.
struct CgroupWrites {
  std::optional<std::optional<Millicpus>> limit;  // The inner one is empty for no limit.
  std::optional<int> share;
  int64_t period_us = kDefaultPeriodUs;  // For a cgroup that has no quota yet.
  bool in_pod = true;
};
void Write(const CgroupWrites& writes, Limits& limits);

enum class CgroupNamespace {
  kPrivate,
  kHost,
  kWholeTree,  // The host's, with the whole hierarchy mounted.
};
CgroupNamespace UsualNamespace(CgroupVersion cgroup);

// The mounts that runc gives the container.
View ViewIn(CgroupNamespace cgroup_namespace, const Limits& limits);

}  // namespace cpulens
