#pragma once

#include <memory>
#include <string>
#include <unordered_map>

#include "scenario/explain.h"

namespace cpulens {

// The container whose findings speak for others. Proving a fix takes many diagnoses, so it waits until it is needed.
class Example {
 public:
  Example(ContainerFacts facts, NodeTraits traits) : facts_(std::move(facts)), traits_(std::move(traits)) {}

  // The same manifest and programs, whatever their node, limits and pools.
  bool IsSetUpLike(const ContainerFacts& facts) const;

  // Whether those would bring the same fixes, given the same Verdict::diagnosis.
  bool IsLike(const ContainerFacts& facts, const NodeTraits& traits) const;

  const std::shared_ptr<const ContainerReport>& Report(const std::optional<WhatIf>& change);

 private:
  const ContainerFacts facts_;
  const NodeTraits traits_;
  std::shared_ptr<const ContainerReport> report_;
};

// Lets alike containers of different rows share an example. Without the API every pod is a row of its own.
class Examples {
 public:
  std::shared_ptr<Example> For(ContainerFacts facts, const NodeTraits& traits, size_t diagnosis);

 private:
  std::unordered_map<std::string, std::weak_ptr<Example>> latest_;  // By their names, image and diagnosis.
  size_t prune_at_ = 1024;
};

}  // namespace cpulens
